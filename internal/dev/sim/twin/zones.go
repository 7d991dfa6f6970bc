package twin

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// Zone gives the unended match that has a name.
func (s State) Zone(name string) (Match, bool) {
	for _, m := range s.Matches {
		if m.Zone == name && name != "" && m.Ending == nil {
			return m, true
		}
	}
	return Match{}, false
}

func (s State) has(zone string, move store.Move) bool {
	c, exists := s.Characters[move.UserID]
	return exists && zone != "" && c.Zone == zone && c.Stay == move.Stay
}

func (s State) saveCharacters(before State, m Match, moves []store.Move) {
	for _, move := range moves {
		if !before.has(m.Zone, move) {
			continue
		}
		c := s.Characters[move.UserID]
		if c.Entry = move.Entry; move.Data != nil {
			c.Data = move.Data
		}
		if move.Trail != nil {
			c.Trail = move.Trail
		}
		if move.Zone != "" {
			c.Zone, c.Preset, c.Stay = move.Zone, move.Preset, move.NextStay
		} else if m.Ending != nil || move.Loose {
			c.Zone = ""
		}
		s.Characters[move.UserID] = c
	}
}

// Residents lists a zone's characters.
func (t Tables) Residents(ctx context.Context, mark store.Mark, zone string) ([]store.Move, error) {
	return ask(ctx, t, "Residents", &mark, func(s State) (list []store.Move, _ error) {
		for _, id := range slices.Sorted(maps.Keys(s.Characters)) {
			if c := s.Characters[id]; c.Zone == zone {
				list = append(list, store.Move{Character: journal.Character{UserID: id, Stay: c.Stay}})
			}
		}
		return list, nil
	})
}

// ZoneKey finds a zone.
func (t Tables) ZoneKey(ctx context.Context, mark store.Mark, name string) (string, error) {
	return ask(ctx, t, "ZoneKey", &mark, func(s State) (string, error) {
		if m, found := s.Zone(name); found {
			return m.Key, nil
		}
		return "", store.ErrNotFound
	})
}

// AddZone stores one.
func (t Tables) AddZone(ctx context.Context, mark store.Mark, z store.Change) error {
	return tell(ctx, t, "AddZone", &mark, func(s State) {
		_, nameIsTaken := s.Zone(z.Zone)
		if _, keyIsTaken := s.Matches[z.Key]; !nameIsTaken && !keyIsTaken {
			row := store.Change{Key: z.Key, Zone: z.Zone, Durable: z.Durable, Label: z.Label, State: z.State, CreatedAt: time.Now()}
			s.Matches[z.Key] = Match{Change: row, Since: time.Now()}
		}
	})
}

// FreeName takes a zone's away.
func (t Tables) FreeName(ctx context.Context, mark store.Mark, key string) error {
	return tell(ctx, t, "FreeName", &mark, func(s State) {
		if m, exists := s.Matches[key]; exists {
			m.Zone = ""
			s.Matches[key] = m
		}
	})
}

// Character gives a user's.
func (t Tables) Character(ctx context.Context, mark store.Mark, userID string) (journal.Character, error) {
	return ask(ctx, t, "Character", &mark, func(s State) (journal.Character, error) {
		c := s.Characters[userID]
		if m, found := s.Zone(c.Zone); found {
			if label, err := config.ParseLabel(m.Label); !m.Durable || err == nil && label.Game == "" {
				c.Zone, c.Entry = "", ""
				s.Characters[userID] = c
			}
		}
		c.UserID = userID
		return c, nil
	})
}

// Settle gives a character a zone.
func (t Tables) Settle(ctx context.Context, mark store.Mark, move store.Move) (bool, error) {
	return ask(ctx, t, "Settle", &mark, func(s State) (bool, error) {
		c, exists := s.Characters[move.UserID]
		from, _ := s.Zone(move.From)
		if !exists && move.Stay == 0 || exists && c.Zone == move.From && from.Owner == "" && c.Stay == move.Stay && bytes.Equal(c.Data, move.Data) {
			c.UserID, c.Zone, c.Preset, c.Stay = move.UserID, move.Zone, move.Preset, move.NextStay
			if c.Entry = move.Entry; move.Trail != nil && exists {
				c.Trail = move.Trail
			}
			s.Characters[move.UserID] = c
		}
		return c.Stay == move.NextStay, nil
	})
}
