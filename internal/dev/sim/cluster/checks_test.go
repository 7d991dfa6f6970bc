package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/sim/twin"
	"github.com/douki/douki/internal/journal"
)

// checkTables follows every commit, since the next fault may leave the tables as they are now.
func (s *sim) checkTables() {
	tables, made := s.database.Snapshot(), 0
	for key, m := range tables.Matches {
		if m.HasGap() || m.Ending != nil && m.LastTurn != m.Version().Turn {
			s.fail("whole turns: match %s has a gap", key)
		}
		s.checkRecording(m)
		zone := savedGold(m.World)
		made += zone.Gained
		for userID, purse := range zone.Purses {
			if c := tables.Characters[userID]; c.Zone != m.Zone || purseOf(c.Data) != purse {
				s.fail("one place: %s has %s with %d coins, whose character is in %q with %s", m.Zone, userID, purse, c.Zone, c.Data)
			}
		}
	}
	for userID, c := range tables.Characters {
		made += purseOf(c.Data) - firstPurse + int(tables.Nakama.Wallet(userID)["coins"])
	}
	for _, c := range tables.Calls {
		// An effect whose receipt is closed has happened, though it is still in the outbox.
		switch done := tables.Nakama.Object(journal.ReceiptCollection, c.Key, "") == "{}"; {
		case c.Target == journal.Mail, c.Target == journal.Charged, c.Target == journal.Pay && !done, c.Target == journal.Charge && done:
			made++
		case c.Target == journal.Declined:
			s.reach("charge declined")
		}
	}
	if made != 0 {
		s.fail("gold: %+d coins", made)
	}
}

// checkRecording allows a recording to be ahead of its checkpoint, as it is while a node writes both again.
func (s *sim) checkRecording(m twin.Match) {
	var last uint32
	for _, stretch := range m.Stretches {
		if stretch.First != last+1 {
			s.fail("whole recording: %s has ticks %d to %d after tick %d", m.Zone, stretch.First, stretch.Last, last)
		}
		last = stretch.Last
	}
	if c, err := journal.DecodeCheckpoint(m.State); err == nil && c.Recording.Tick > last {
		s.fail("whole recording: %s has it up to tick %d, and its checkpoint up to %d", m.Zone, last, c.Recording.Tick)
	} else if last > 0 {
		s.reach("recorded")
	}
}

func (s *sim) checkEffectsDone() {
	for _, c := range s.database.Snapshot().Calls {
		if slices.Contains(journal.EffectTargets, c.Target) {
			s.fail("progress: the effect %s %s never happened: %s", c.Target, c.Payload, c.LastError)
		}
	}
}

// endings is what the studio and the players have been told.
type endings struct {
	sim     *sim
	mu      sync.Mutex
	heard   map[string]string
	calls   sync.Map
	excused map[string]bool
}

func (e *endings) called(payload []byte) {
	var ending game.Ending
	if err := json.Unmarshal(payload, &ending); err != nil {
		e.sim.fail("an end call is malformed: %v", err)
	}
	e.calls.Store(ending.Key, true)
	e.sim.reach("end call: " + ending.Reason)
	e.hear(ending.Key, "the studio", ending.Reason, ending.Result)
}

func (e *endings) hear(key, who, reason string, result []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ending := fmt.Sprintf("%s %q", reason, result)
	e.sim.trace("%s hears that %s ended %s", who, key, ending)
	if first := e.heard[key]; first != "" && first != ending && !e.excused[key] {
		e.sim.fail("one ending: match %s ended %s, and now %s hears %s", key, first, who, ending)
	}
	e.heard[key] = ending
}

// excuse is for the matches whose row or ending a disaster may have taken for good.
func (e *endings) excuse(kept, lost twin.State) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, m := range lost.Matches {
		if old, existed := kept.Matches[key]; !existed || !bytes.Equal(old.Ending, m.Ending) || old.Call != nil && m.Call == nil {
			e.excused[key] = true
		}
	}
}

// checkCalled fails if the studio has not heard of a match that is stored as ended, or that no node can end any more.
func (e *endings) checkCalled() {
	tables := e.sim.database.Snapshot()
	for key, m := range tables.Matches {
		_, called := e.calls.Load(key)
		if isOver := m.Ending != nil || !m.Durable && (m.Owner == "" || tables.IsDead(m.Owner)); isOver && !called {
			e.sim.fail("one ending: the studio never heard of match %s", key)
		}
	}
}

// checkKnown is for the answer of any call. A join would not find a match that is still starting.
func (s *sim) checkKnown(answer string) {
	for id := range s.starting.Range {
		if strings.Contains(answer, id.(string)) {
			s.fail("known id: %s was given out before Nakama knew it", id)
		}
	}
}
