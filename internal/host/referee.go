package host

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/judge"
	"github.com/douki/douki/internal/referee"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	// consultInterval is how often a referee that is level fetches new turns. Players report about as often.
	consultInterval = 200 * time.Millisecond
	// maxOwnReferees bounds the goroutines of one match's referees, since Go cannot stop one that hangs.
	maxOwnReferees = 3
	// refereeSlice is how long a referee keeps its share of the processor from the others.
	refereeSlice = time.Second
)

// NewReferee makes the game in its first state, from Start and the match's label. It is called off the match loop,
// and again whenever a referee that has failed is replaced.
type NewReferee = func(start *wire.Start, label string) smooth.Referee

// HireReferee gives the job to a worker's user, and reports whether the match wanted one.
func (m *Match) HireReferee(ctx context.Context, userID string) (hired bool) {
	return m.within(ctx, func() { hired = m.room.Referee().Hire(userID) }) == nil && hired
}

// hireOwnReferee starts a referee in the plugin, if the match wants one that Go code has registered.
func (m *Match) hireOwnReferee() {
	if m.Config.Referee == "" || m.referees >= maxOwnReferees || !m.room.Referee().IsWanted() {
		return
	}
	if newGame := m.factory.Referees[m.Config.RefereeID()]; newGame != nil {
		own := &ownReferee{match: m, newGame: newGame, name: rand.Text()}
		m.room.Referee().Hire(own.name)
		m.referees++
		go own.run()
	}
}

// ownReferee is one that runs in the plugin. It holds the match's lock only to swap findings for turns.
type ownReferee struct {
	match   *Match
	newGame NewReferee
	name    string
	game    *referee.Simulation // Nil until the start.
}

func (o *ownReferee) run() {
	m, why := o.match, "its goroutine exited"
	defer m.Do(func() {
		m.referees--
		m.room.Referee().Resign(o.name, why)
	})
	for found := (room.Findings{}); ; {
		var work room.Assignment
		var employed bool
		if m.Do(func() { work, employed = m.room.Referee().Consult(o.name, found) }); !employed || found.Decided {
			return
		}
		var err error
		if found, err = o.play(work); err != nil {
			why = err.Error()
			return
		}
		if found.Played >= work.Head && !found.Decided {
			time.Sleep(consultInterval)
		}
	}
}

func (o *ownReferee) play(work room.Assignment) (found room.Findings, err error) {
	if work.Start == nil {
		return found, nil
	}
	turns := o.match.factory.refereeTurns
	_ = turns.Acquire(context.Background(), 1) // It fails only when its context ends.
	release := sync.OnceFunc(func() { turns.Release(1) })
	defer release()
	defer time.AfterFunc(refereeSlice, release).Stop()

	if o.game == nil {
		if o.game, err = referee.Begin(o.newGame, proto.CloneOf(work.Start), o.match.Config.Label(o.match.Key, config.Status{Phase: config.Running})); err != nil {
			return found, err
		}
	}
	if s := work.Snapshot; s != nil {
		if err := o.game.Load(uint32(s.Turn), s.Data); err != nil {
			return found, err
		}
	}
	began := time.Now()
	for _, data := range work.Turns {
		if _, over := o.game.Result(); over || time.Since(began) > refereeSlice {
			break
		}
		if err := o.playTurn(data, uint32(work.Head), &found); err != nil {
			return found, err
		}
	}
	if state := o.game.State(work.Wanted); state != nil {
		found.Wanted = &wire.Snapshot{Turn: work.Wanted, Size: uint32(len(state)), Data: state}
	}
	found.Played = lockstep.Turn(o.game.Played())
	found.Result, found.Decided = o.game.Result()
	found.Places = o.game.Places()
	return found, nil
}

func (o *ownReferee) playTurn(data []byte, head uint32, found *room.Findings) error {
	turn := new(wire.Turn)
	if err := wire.Protobuf.Unmarshal(data, turn); err != nil {
		return err
	}
	report, err := o.game.Play(turn, head)
	if report.Checksum != nil {
		found.Checksums = append(found.Checksums, report.Checksum)
	}
	if report.Snapshot != nil {
		found.Snapshot = judge.NewSnapshot(lockstep.Turn(turn.Turn), report.Snapshot)
	}
	return err
}
