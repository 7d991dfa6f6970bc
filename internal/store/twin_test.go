package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/sim/twin"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// The same random statements go to PostgreSQL and to its twin. The cases in heal_test.go add leases and going back.
func TestTheTwinAnswersAsPostgreSQLDoes(t *testing.T) {
	t.Parallel()
	postgres, _ := store.NewPostgres(t)
	memory := twin.Tables{Database: twin.New(), Link: func(_ context.Context, _ string, statement func() error) error { return statement() }}
	for round := range uint64(6) {
		want, got := newScript(t, postgres, round), newScript(t, memory, round)
		for step := range 150 {
			if want, got := want.step(), got.step(); got != want {
				t.Fatalf("round %d, step %d:\nPostgreSQL: %s\n      twin: %s", round, step, want, got)
			}
		}
	}
}

// script makes statements about a few matches, zones and users, whose names are its round's own.
type script struct {
	*rand.Rand
	ctx    context.Context
	tables store.Tables
	round  string
	mark   store.Mark
	// epochs are those that Take has given, which differ between databases.
	epochs map[int64]int
	calls  []store.Call
	mail   []journal.Letter
}

func newScript(t *testing.T, tables store.Tables, round uint64) *script {
	s := &script{Rand: rand.New(rand.NewPCG(round, 0)), ctx: t.Context(), tables: tables, round: fmt.Sprint(round), epochs: map[int64]int{}}
	s.mark.Node = s.round
	if _, err := tables.Join(s.ctx, s.mark.Node, 0, nil); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *script) one(names ...string) string { return names[s.IntN(len(names))] + s.round }
func (s *script) key() string                { return s.one("k", "l", "m", "n", "o") }
func (s *script) zone() string               { return s.one("town", "mine") }
func (s *script) user() string               { return s.one("ann", "bob") }
func (s *script) oneIn(n int) bool           { return s.IntN(n) == 0 }

func (s *script) maybe() []byte {
	if s.oneIn(2) {
		return nil
	}
	return fmt.Append(nil, s.IntN(100))
}

func (s *script) version(key string) store.Version {
	versions, _ := s.tables.Versions(s.ctx, s.mark, []string{key})
	return versions[key]
}

func (s *script) name(epoch int64) string {
	if epoch < 1000 {
		return fmt.Sprint(epoch)
	}
	if s.epochs[epoch] == 0 {
		s.epochs[epoch] = len(s.epochs) + 1
	}
	return fmt.Sprint("claim ", s.epochs[epoch])
}

// move mostly has the character as it is stored.
func (s *script) move(userID string, travels bool) store.Move {
	c, _ := s.tables.Character(s.ctx, s.mark, userID)
	move := store.Move{Character: journal.Character{UserID: userID, Stay: c.Stay, Data: c.Data}}
	if s.oneIn(6) {
		move.Stay++
	}
	if travels {
		move.Zone, move.Preset, move.NextStay = s.zone(), s.one("p", "q"), 1+s.Int64N(1<<62)
	}
	return move
}

func (s *script) change(key string) store.Change {
	row := s.version(key)
	c := store.Change{Key: key, Epoch: row.Epoch, New: s.oneIn(4), Durable: s.oneIn(2), CreatedAt: time.Now()}
	if s.oneIn(8) || row == (store.Version{}) && c.New {
		c.Epoch++
	}
	if first := row.Turn + uint32(s.IntN(12)+9)/10; first > 0 && s.oneIn(2) {
		c.Turns = []journal.Span{store.SpanOf(first, first, 1)}
	}
	if s.oneIn(4) {
		return c
	}
	c.Revision, c.MatchID, c.Players, c.Strict = max(1, row.Revision+s.Int64N(4)), string(s.maybe()), []string{s.user()}, s.oneIn(2)
	c.State, c.World, c.Snapshot, c.Start, c.Call, c.Released = s.maybe(), s.maybe(), s.maybe(), s.maybe(), s.maybe(), s.oneIn(4)
	if s.oneIn(12) {
		c.Ending, c.Released, c.State, c.World, c.Snapshot = []byte("end"), true, nil, nil, nil
	}
	if s.oneIn(2) && !c.New {
		move := s.move(s.user(), s.oneIn(3))
		if move.Data = s.maybe(); move.Zone != "" {
			move.Entry = string(s.maybe())
		}
		move.Trail, move.Loose = s.maybe(), move.Zone == "" && s.oneIn(6)
		c.Characters = []store.Move{move}
	}
	if c.Ending == nil {
		c.Patch = s.maybe()
	}
	if s.oneIn(3) {
		c.Letters = []journal.Letter{s.letter()}
	}
	if s.oneIn(6) && len(s.mail) > 0 && !c.New {
		c.Taken = []journal.Letter{s.mail[s.IntN(len(s.mail))]}
	}
	return c
}

// letter has targets of its round's own, which stand for an effect and for mail.
func (s *script) letter() journal.Letter {
	return journal.Letter{Key: fmt.Sprint("letter", s.Uint64()), Target: s.one("effect", "mail"), Address: s.user(), Payload: []byte("{}")}
}

func (s *script) outbox(m store.Mark) string {
	switch s.IntN(3) {
	case 0:
		letter := s.letter()
		letter.Key, letter.Target = s.one("once", "twice", "thrice"), s.one("mail")
		return fmt.Sprintln("SendMail", s.tables.SendMail(s.ctx, m, letter))
	case 1:
		calls, err := s.tables.TakeCalls(s.ctx, m, store.CallFilter{Targets: []string{s.one("effect")}, Limit: 99})
		slices.SortFunc(calls, func(a, b store.Call) int { return strings.Compare(a.Key, b.Key) })
		answer := fmt.Sprintln("TakeCalls", calls, err)
		for _, c := range calls {
			if s.oneIn(2) {
				c.Answer = &journal.Letter{Target: s.one("mail"), Address: s.user(), Payload: []byte("answer")}
			}
			s.calls = append(s.calls, c)
		}
		return answer
	}
	// Each is asked for once, since when it is due again goes by the clock.
	wanted := journal.Mailboxes{Addresses: []string{s.user()}, Targets: []string{s.one("mail")}, Limit: 2}
	for _, letter := range s.mail {
		wanted.Except = append(wanted.Except, letter.Key)
	}
	mail, err := s.tables.TakeMail(s.ctx, m, wanted)
	s.mail = append(s.mail, mail...)
	return fmt.Sprintln("TakeMail", mail, err)
}

// step makes one statement, and describes its answer and what can then be read.
func (s *script) step() string {
	key := s.key()
	answer := s.statement(key)
	v := s.version(key)
	o, err := s.tables.Ownership(s.ctx, s.mark, key, s.user())
	turns, turnsErr := s.tables.Turns(s.ctx, s.mark, key, 0)
	answer += fmt.Sprintln(key, s.name(v.Epoch), v.Revision, v.Turn, v.Ended, o.Owner, o.MatchID, o.Durable, o.Zone, o.Ended, err,
		string(store.Joined(turns)), errors.Is(turnsErr, store.ErrDamaged))
	key, err = s.tables.ZoneKey(s.ctx, s.mark, s.zone())
	c, characterErr := s.tables.Character(s.ctx, s.mark, s.user())
	residents, residentsErr := s.tables.Residents(s.ctx, s.mark, s.zone())
	return answer + fmt.Sprintln(key, err, c, characterErr, residents, residentsErr)
}

func (s *script) statement(key string) string {
	t, ctx, m, targets := s.tables, s.ctx, s.mark, []string{s.round}
	if s.oneIn(20) {
		m.Beat++
	}
	switch s.IntN(24) {
	case 20, 21, 22, 23:
		return s.outbox(m)
	case 0, 1:
		label := config.Match{TickRate: 1, Game: []string{"", "gold", "gold", "gold"}[s.IntN(4)]}.Label(key, config.Status{})
		return fmt.Sprintln("AddZone", t.AddZone(ctx, m, store.Change{Key: key, Zone: s.zone(), Durable: !s.oneIn(5), Label: label, State: s.maybe()}))
	case 2, 3:
		move := s.move(s.user(), true)
		if move.Trail = s.maybe(); s.oneIn(2) {
			move.From = s.zone()
		}
		moved, err := t.Settle(ctx, m, move)
		return fmt.Sprintln("Settle", moved, err)
	case 4, 5:
		c, err := t.Take(ctx, m, key, s.version(key).Epoch+s.Int64N(5)/4)
		if slices.Sort(c.Players); err != nil {
			return fmt.Sprintln("Take", err)
		}
		return fmt.Sprintln("Take", s.name(c.Epoch), c.Revision, c.Durable, c.Zone, c.Label, c.Players, [][]byte{c.State, c.World, c.Patch, c.Snapshot, c.Start, c.Call})
	case 6:
		from := s.version(key)
		from.Revision += s.Int64N(2)
		return fmt.Sprintln("Retake", t.Retake(ctx, m, key, from, store.Version{Epoch: s.Int64N(9), Revision: s.Int64N(9)}))
	case 7:
		return fmt.Sprintln("CallForLost", t.CallForLost(ctx, m, targets))
	case 8:
		calls, err := t.TakeCalls(ctx, m, store.CallFilter{Key: []string{"", key}[s.IntN(2)], Targets: targets, Limit: 99})
		calls = slices.DeleteFunc(calls, func(c store.Call) bool { return strings.TrimLeft(c.Key, "klmno") != s.round })
		slices.SortFunc(calls, func(a, b store.Call) int { return strings.Compare(a.Key, b.Key) })
		s.calls = append(s.calls, calls...)
		return fmt.Sprintln("TakeCalls", calls, err)
	case 9:
		return s.answerCall(m)
	case 10:
		if s.oneIn(3) {
			return fmt.Sprintln("FreeName", t.FreeName(ctx, m, key))
		}
		s.mark.Era++
		beat, err := t.Join(ctx, m.Node, s.mark.Era, []string{key, s.key(), s.key()})
		return fmt.Sprintln("Join", beat, err)
	default:
		missed, err := t.Write(ctx, m, store.Commit{Changes: []store.Change{s.change(key)}, CallTargets: targets})
		miss, wasMissed := missed[0]
		return fmt.Sprintln("Write", wasMissed, miss.Epoch != nil, miss.Early, err)
	}
}

func (s *script) answerCall(m store.Mark) string {
	if len(s.calls) == 0 {
		return fmt.Sprintln("HastenCalls", s.tables.HastenCalls(s.ctx))
	}
	c := s.calls[0]
	if s.calls = s.calls[1:]; s.oneIn(2) {
		held, err := s.tables.HasCall(s.ctx, m, c)
		return fmt.Sprintln("FinishCall", held, err, s.tables.FinishCall(s.ctx, m, c))
	}
	c.LastError = "refused"
	err := s.tables.RetryCall(s.ctx, m, c, time.Duration(s.IntN(2))*time.Hour)
	worst, count, listErr := s.tables.FailingCalls(s.ctx, s.oneIn(2), 99)
	return fmt.Sprintln("RetryCall", err, len(worst), count, listErr)
}
