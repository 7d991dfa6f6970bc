package gametest

import (
	"context"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/ledger"
)

// Characters stands in for the database: the characters, the mail, and what effects do to Nakama.
// Zones that share one can send players and mail to each other. The zero value is empty.
type Characters struct {
	byUser  map[string]journal.Character
	running map[string]*Match // By zone.
	nakama  ledger.Ledger
	mail    []journal.Letter
	letters int
}

func (c *Characters) noteRunning(m *Match) {
	if c.running == nil {
		c.running = map[string]*Match{}
	}
	c.running[m.room.Config.Zone] = m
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

func (c *Characters) update(character journal.Character) {
	old := c.byUser[character.UserID]
	if character.Zone == "" && !character.Loose {
		character.Zone, character.Preset = old.Zone, old.Preset
	}
	if character.Data == nil {
		character.Data = old.Data
	}
	character.Loose, character.Leaves = false, false
	c.put(character)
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
		s.characters.update(c)
	}
	s.characters.commit(record)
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

func (s *storage) Reach(_ context.Context, c journal.Character) (key, obstacle string, _ error) {
	if m := s.characters.running[c.Zone]; m != nil && !m.room.View().Ended() && !m.room.Hold(c.UserID) {
		obstacle = game.ReturnFull
	}
	return c.Zone, obstacle, nil
}

func (s *storage) Move(ctx context.Context, _, to journal.Character) (journal.Character, error) {
	s.characters.update(to)
	return s.Character(ctx, to.UserID)
}
