package gametest

import (
	"context"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/journal"
)

// Characters stands in for the database's. Zones that share one can send players to each other. The zero value is empty.
type Characters struct {
	byUser map[string]journal.Character
}

// Of gives a user's character as it was last saved, and the zone that it lives in.
func (c *Characters) Of(name string) (character []byte, zone string) {
	return c.byUser[name].Data, c.byUser[name].Zone
}

func (c *Characters) put(character journal.Character) {
	if c.byUser == nil {
		c.byUser = map[string]journal.Character{}
	}
	c.byUser[character.UserID] = character
}

// storage is one match's database, which saves at once.
type storage struct {
	characters *Characters
	nakama     runtime.NakamaModule
	zone       string
	saved      journal.Saved
	ended      bool
}

func (s *storage) save(record journal.Record) {
	s.saved.Add(record)
	s.ended = record.End != nil
	for _, c := range record.Characters {
		if old := s.characters.byUser[c.UserID]; c.Zone == "" {
			c.Zone, c.Preset = old.Zone, old.Preset
		}
		s.characters.put(c)
	}
	for _, c := range s.characters.byUser {
		if s.ended && c.Zone == s.zone {
			c.Zone, c.Entry = "", ""
			s.characters.put(c)
		}
	}
}

func (s *storage) Nakama() runtime.NakamaModule { return s.nakama }

func (s *storage) Character(_ context.Context, userID string) (journal.Character, error) {
	character := s.characters.byUser[userID]
	character.UserID = userID
	return character, nil
}

func (s *storage) Settle(_ context.Context, character journal.Character) (int64, error) {
	s.characters.put(character)
	return character.Stay, nil
}

func (s *storage) ZoneKey(_ context.Context, _, zone string) (string, error) { return zone, nil }
