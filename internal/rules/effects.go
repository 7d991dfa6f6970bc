package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
	"github.com/douki/douki/wire/worker"
)

// effects carries out what remote rules have done, through the same Match that rules in Go have.
type effects struct {
	*Remote
	match   *game.Match
	resolve func(game.Destination) (game.Destination, error)
	// final is what cannot be undone, and so waits until all the rest of its answer has held.
	final []func() error
	// isBackstage is set in a match whose config has no world.
	isBackstage bool
}

// backstageOps are the effects that need no world.
var backstageOps = []worker.Op{
	worker.Op_OP_STATE, worker.Op_OP_KICK, worker.Op_OP_TIMER, worker.Op_OP_CANCEL, worker.Op_OP_WORK, worker.Op_OP_END, worker.Op_OP_OUTBOX,
}

// carryOut does all of one answer's effects, or none.
func (x *effects) carryOut(list []*worker.Effect) error {
	if len(list) == 0 {
		return nil
	}
	x.final = nil
	err := x.runner.Commands().atomically(func() error {
		for _, e := range list {
			if err := x.apply(e); err != nil {
				return fmt.Errorf("%v: %w", e.Op, err)
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(x.final); i++ {
		if err := x.final[i](); err != nil {
			x.health.fault("an effect of the rules failed: %v", err)
		}
	}
	return err
}

func (x *effects) lastly(effect func() error) error {
	x.final = append(x.final, effect)
	return nil
}

func (x *effects) apply(e *worker.Effect) error {
	w, id, slot, at := x.match.World, wire.EntityID(e.Entity), wire.Slot(e.Slot), game.Point{X: e.X, Y: e.Y}
	if x.isBackstage && !slices.Contains(backstageOps, e.Op) {
		return errors.New("this match has no world; give its preset one")
	}
	if e.Op != worker.Op_OP_STATE { // The worker can only guess where the entity now is, and whether it walks.
		x.mirror.world.Doubt(id, false)
	}
	switch e.Op {
	case worker.Op_OP_STATE:
		return x.setState(id, e.Data)
	case worker.Op_OP_SPAWN:
		return x.spawn(id, e.Other, at, e.Data)
	case worker.Op_OP_REMOVE:
		return w.Remove(id)
	case worker.Op_OP_MOVE:
		return w.Move(id, at)
	case worker.Op_OP_TELEPORT:
		return w.Teleport(id, at)
	case worker.Op_OP_STEER:
		return w.Steer(id, e.X, e.Y)
	case worker.Op_OP_GO_TO:
		return w.GoTo(id, at, e.N)
	case worker.Op_OP_CHASE:
		return w.Chase(id, wire.EntityID(e.Other), e.N)
	case worker.Op_OP_DASH:
		return w.Dash(id, e.X, e.Y, int(e.N))
	case worker.Op_OP_SPEED:
		return w.SetSpeed(id, e.N)
	case worker.Op_OP_HEIGHT:
		return w.SetHeight(id, e.N)
	case worker.Op_OP_FACING:
		return w.SetFacing(id, uint16(e.N))
	case worker.Op_OP_BODY:
		return w.SetBody(id, game.Body{Radius: e.N, Fixed: e.X != 0, Sensor: e.Y != 0})
	case worker.Op_OP_KIND_BODY:
		return w.SetKindBody(e.Other, game.Body{Radius: e.N, Fixed: e.X != 0, Sensor: e.Y != 0})
	case worker.Op_OP_DOOR:
		return w.SetDoor(e.Name, e.N != 0)
	case worker.Op_OP_EMIT, worker.Op_OP_EMIT_AT, worker.Op_OP_EMIT_TO, worker.Op_OP_EMIT_ALL:
		return x.emit(e)
	case worker.Op_OP_OUTBOX:
		return x.outbox(e.Name, e.Data)
	case worker.Op_OP_VISIBILITY:
		return x.lastly(func() error { return x.setVisibility(id, slot, e.N) })
	case worker.Op_OP_SIGHT:
		return x.lastly(func() error { return w.SetSight(slot, int(e.N)) })
	case worker.Op_OP_FOLLOW:
		return x.lastly(func() error { return w.Follow(slot, wire.Slot(e.Other)) })
	case worker.Op_OP_KILL_CAM:
		return x.lastly(func() error { return w.KillCam(slot, wire.Slot(e.Other), time.Duration(e.N)*time.Millisecond) })
	case worker.Op_OP_CLIP:
		return x.lastly(func() error { return w.Clip(slot, time.Duration(e.N)*time.Millisecond, e.Name) })
	case worker.Op_OP_LINGER:
		return x.lastly(func() error { return w.SetLinger(slot, time.Duration(e.N)*time.Millisecond) })
	case worker.Op_OP_KICK:
		return x.sendAway(slot, func() error { return x.match.Remove(slot, e.Name) })
	case worker.Op_OP_TRAVEL:
		return x.travel(slot, e.Data)
	case worker.Op_OP_TIMER:
		timer := journal.Timer{ID: e.Other, Ticks: uint32(max(e.N, 1)), Name: e.Name, Data: e.Data}
		return errors.Join(x.timers.check(timer, len(x.final)), x.lastly(func() error { x.timers.set(timer); return nil }))
	case worker.Op_OP_CANCEL:
		return x.lastly(func() error { x.timers.cancel(e.Other); return nil })
	case worker.Op_OP_WORK:
		return x.lastly(func() error { x.work(e.Name, e.Data); return nil })
	case worker.Op_OP_END:
		return x.end(e.Data, e.Name)
	}
	return errors.New("this server does not know that effect")
}

func (x *effects) end(result []byte, places string) error {
	if places == "" {
		return x.lastly(func() error { x.match.End(result); return nil })
	}
	return decodeFor(func(places []uint32) error {
		return errors.Join(x.runner.CheckPlaces(places), x.lastly(func() error { return x.match.Finish(result, places) }))
	}, []byte(places))
}

// setState keeps the fields that a player has written since the worker was told of them.
func (x *effects) setState(id wire.EntityID, state []byte) error {
	k := x.mirror.find(id)
	if k == nil {
		if id == 0 {
			x.mirror.state = state
		}
		return x.match.World.SetState(id, state)
	}
	told, now := k.Fields, x.match.World.Fields(id)
	if k.Fields = state; k.Slot != 0 && !bytes.Equal(told, now) {
		for field, pair := range x.runner.schema.Kind(0).Changes(told, now) {
			if field.ClientWrites {
				before, _, after := protoscan.Cut(state, field.Number)
				state = slices.Concat(before, pair[1], after)
			}
		}
	}
	return x.match.World.SetState(id, state)
}

func (x *effects) spawn(id wire.EntityID, kind uint32, at game.Point, state []byte) error {
	if next := x.mirror.world.NextID(); id != next {
		return fmt.Errorf("the id is %d, and the next is %d", id, next)
	}
	_, err := x.match.World.Spawn(kind, at, state)
	if err == nil { // A worker can only guess the radius.
		x.mirror.insert(id, world.Sample{Kind: kind, Radius: -1, Fields: state})
	}
	return err
}

func (x *effects) emit(e *worker.Effect) error {
	w, id, slot, at := x.match.World, wire.EntityID(e.Entity), wire.Slot(e.Slot), game.Point{X: e.X, Y: e.Y}
	event, isPlain := &Encoded{Type: x.runner.schema.Message(e.Name)}, e.Name == ""
	if !isPlain && event.Type == nil {
		return fmt.Errorf("game.proto has no message %q", e.Name)
	} else if !isPlain {
		if err := event.Decode(e.Data); err != nil {
			return err
		}
	}
	_, isHere := x.runner.find(slot)
	switch op := e.Op; {
	case op == worker.Op_OP_EMIT_TO && !isHere: // They have left since the worker was told of them.
		return nil
	case op == worker.Op_OP_EMIT && isPlain:
		return w.Send(id, e.Data)
	case op == worker.Op_OP_EMIT:
		return w.Emit(id, event)
	case op == worker.Op_OP_EMIT_AT && isPlain:
		return w.SendAt(at, e.Data)
	case op == worker.Op_OP_EMIT_AT:
		return w.EmitAt(at, event)
	case op == worker.Op_OP_EMIT_TO && isPlain:
		return w.SendTo(slot, e.Data)
	case op == worker.Op_OP_EMIT_TO:
		return w.EmitTo(slot, event)
	case isPlain:
		return w.Broadcast(e.Data)
	}
	return w.EmitAll(event)
}

func (x *effects) setVisibility(id wire.EntityID, viewer wire.Slot, n int32) error {
	switch {
	case !x.mirror.world.Has(&world.Ref{ID: id}): // The same call has removed it.
		return nil
	case viewer == 0:
		return x.match.World.SetVisibilityForAll(id, world.Visibility(n))
	}
	return x.match.World.SetVisibility(id, viewer, world.Visibility(n))
}

func (x *effects) outbox(name string, data []byte) error {
	switch m := x.match; name {
	case "pay":
		return decodeFor(m.Pay, data)
	case "charge":
		return decodeFor(m.Charge, data)
	case "write":
		return decodeFor(m.Write, data)
	case "notify":
		return decodeFor(m.Notify, data)
	case "score":
		return decodeFor(m.Score, data)
	case "mail":
		return decodeFor(m.Send, data)
	case "save_first":
		return x.lastly(func() error { m.SaveFirst(); return nil })
	}
	return fmt.Errorf("this server does not know %q", name)
}

func decodeFor[T any](effect func(T) error, data []byte) error {
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return effect(value)
}

func (x *effects) travel(slot wire.Slot, data []byte) error {
	if !x.runner.KeepCharacters() {
		return errors.New("these rules keep no characters; set characters in their preset")
	}
	return decodeFor(func(to game.Destination) error {
		if _, err := x.resolve(to); err != nil {
			return err
		}
		return x.sendAway(slot, func() error { return x.match.Travel(slot, to) })
	}, data)
}

// sendAway lets the rules hear Left before the seat goes, so that they have the last word on the character, as those in Go do.
func (x *effects) sendAway(slot wire.Slot, send func() error) error {
	if _, seated := x.match.Seats[slot]; !seated {
		return fmt.Errorf("nobody has a seat in slot %d", slot)
	}
	return x.lastly(func() error {
		player, wasHere := x.runner.Commands().Player(slot)
		x.setQuit(slot, true)
		x.runner.Left(slot)
		x.AfterLeft(slot, func() {
			if err := send(); err != nil {
				x.health.fault("the rules could not send slot %d away: %v", slot, err)
				if x.setQuit(slot, false) && wasHere {
					x.runner.Joined(&wire.Player{Slot: uint32(slot), UserId: player.UserID, Username: player.Username})
				}
			}
		})
		return nil
	})
}

func (x *effects) setQuit(slot wire.Slot, quit bool) (seated bool) {
	seat, seated := x.match.Seats[slot]
	if seat.Quit = quit; seated {
		x.runner.setSeat(slot, seat)
	}
	return seated
}

// work counts as unanswered until the rules have heard what came of it, so that a match which is stopping waits for that.
func (x *effects) work(name string, data []byte) {
	done := func(data []byte, err error) {
		p := &pending{Call: Call{Name: name, Data: data}, hook: worker.Hook_HOOK_WORKED, then: func(Answer) { x.runner.Work.unanswered-- }}
		if err != nil {
			p.failure = err.Error()
		}
		x.runner.Work.unanswered++
		x.unsent = append(x.unsent, p)
	}
	if err := x.match.Go(x.program.Work(name, data, done)); err != nil {
		done(nil, err)
	}
}
