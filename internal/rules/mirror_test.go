package rules_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/bench/horde/generated"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

type copied struct {
	at      game.Point
	walking bool
	radius  int32
	state   string
}

// copyist is a worker that does what it likes, and guesses wrongly what comes of it.
type copyist struct {
	*rand.Rand
	entities map[uint32]copied
	present  map[uint32]bool // By slot.
	next     uint32
}

func (c *copyist) apply(e *worker.Exchange) {
	if c.next = e.NextEntity; e.Setup != nil {
		c.entities, c.present = map[uint32]copied{}, map[uint32]bool{}
	}
	for _, seat := range e.Seats {
		if delete(c.present, seat.Slot); seat.Present {
			c.present[seat.Slot] = true
		}
	}
	for _, id := range e.Removed {
		delete(c.entities, id)
	}
	for _, told := range e.Entities {
		if known := c.entities[told.Id]; !told.Gone && told.Id != 0 {
			c.entities[told.Id] = copied{known.at, known.walking, told.Radius, string(told.State)}
		}
	}
	for record := range slices.Chunk(e.Moved, 20) {
		word := func(i int) uint32 { return binary.LittleEndian.Uint32(record[4*i:]) }
		if known, has := c.entities[word(0)]; has {
			c.entities[word(0)] = copied{game.Point{X: int32(word(1)), Y: int32(word(2))}, word(4)>>16 == 1, known.radius, known.state}
		}
	}
}

func (c *copyist) act() *worker.Effect {
	ids := append(slices.Sorted(maps.Keys(c.entities)), 99_999)
	pick := func() uint32 { return ids[c.IntN(max(1, len(ids)-1))] }
	ops := []worker.Op{
		worker.Op_OP_SPAWN, worker.Op_OP_REMOVE, worker.Op_OP_STATE, worker.Op_OP_MOVE, worker.Op_OP_STEER, worker.Op_OP_GO_TO,
		worker.Op_OP_GO_TO, worker.Op_OP_CHASE, worker.Op_OP_DASH, worker.Op_OP_BODY, worker.Op_OP_KIND_BODY,
	}
	e := &worker.Effect{Op: ops[c.IntN(len(ops))], Entity: pick(), Other: pick(), X: c.Int32N(100), Y: c.Int32N(100), N: 1 + c.Int32N(5)}
	known := c.entities[e.Entity]
	switch e.Op {
	case worker.Op_OP_KIND_BODY:
		return &worker.Effect{Op: e.Op, Other: c.Uint32N(2), N: e.N}
	case worker.Op_OP_REMOVE:
		delete(c.entities, e.Entity)
		return e
	case worker.Op_OP_STATE:
		e.Data = (&generated.Monster{Health: e.X}).Append(nil)
		known.state = string(e.Data)
	case worker.Op_OP_SPAWN:
		e.Entity, e.Other, c.next, known = c.next, 1, c.next+2, copied{radius: 77}
		fallthrough
	default:
		known.at, known.walking = game.Point{X: -1}, !known.walking
	}
	c.entities[e.Entity] = known
	return e
}

func TestAWorkersMirrorEqualsTheWorldAtEachExchange(t *testing.T) {
	for seed := range uint64(40) {
		hooks := [][]worker.Hook{{worker.Hook_HOOK_TICK}, {worker.Hook_HOOK_TICK, worker.Hook_HOOK_LEFT, worker.Hook_HOOK_ARRIVED}, nil}[seed%3]
		s, c := newHordeStage(t, hooks...), &copyist{Rand: rand.New(rand.NewPCG(seed, 1))}
		players := []*room.Client{s.join("stays"), nil, nil}
		stir := func() {
			switch i := 1 + c.IntN(2); {
			case c.IntN(4) > 0:
			case players[i] == nil:
				players[i] = s.join(fmt.Sprint(i))
			case c.IntN(3) > 0:
				s.send(players[i], &wire.Steer{Seq: 1, Dx: c.Int32N(3) - 1, Dy: 500 * (c.Int32N(3) - 1)})
			default:
				s.Leave(players[i])
				players[i] = nil
			}
		}
		for tick := range 300 {
			if stir(); c.IntN(4) == 0 {
				s.send(players[0], &wire.Command{Name: new("Attack")})
			}
			for s.pass(); s.remote.IsDue(); {
				e := s.next()
				c.apply(e)
				m, want := s.Rules().Match(), map[uint32]copied{}
				for _, e := range m.World.Entities() {
					want[uint32(e.ID)] = copied{e.At, m.World.IsWalking(e.ID), m.World.Body(e.ID).Radius, string(m.World.Fields(e.ID))}
				}
				if !maps.Equal(c.entities, want) || len(c.present) != len(m.Players) {
					t.Fatalf("seed %d, tick %d: the worker has %v and %v, want %v and %v", seed, tick, c.entities, c.present, want, m.Players)
				}
				answers := make([]*worker.Answer, len(e.Calls))
				for i := range answers {
					if answers[i] = new(worker.Answer); c.IntN(2) == 0 {
						answers[i].Effects = append(answers[i].Effects, c.act())
					}
				}
				stir()
				s.hear(answers...)
			}
		}
		if s.View().Ended() {
			t.Errorf("seed %d: the match has ended", seed)
		}
	}
}
