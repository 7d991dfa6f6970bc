package sim

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/douki/douki/wire"
)

const (
	// retryWait is how long a strict player waits for a turn before sending an empty input, in case its own was refused.
	retryWait     = 300 * time.Millisecond
	checksumTurns = 4
)

func (s *sim) play(k *socket) {
	// Playing while catching up is a fault: it can get a player removed for lagging, again and again.
	if s.config.Lockstep != nil && (s.stormy || !k.behind) {
		s.sendInputs(k)
	}
	if s.now < k.actAt {
		return
	}
	k.actAt = s.now + s.tick()
	if s.ballots.open && !k.voted {
		s.vote(k)
	}
	if !s.stormy {
		return
	}
	if s.config.World != nil {
		s.roam(k)
	}
	switch s.IntN(30) {
	case 0, 1:
		s.sendDraw(k)
	case 2:
		s.sendPing(k)
	}
}

func (s *sim) sendInputs(k *socket) {
	next := k.user.next
	through := next + uint32(min(k.id%3, s.config.Lockstep.LeadTurns))
	for turn := max(next, k.sentThrough+1); turn <= through; turn++ {
		k.sentThrough, k.retryAt = turn, s.now+retryWait
		if s.isStrict() || s.bulky || s.oneIn(2) {
			s.send(k, wire.OpInput, &wire.Input{Turn: turn, Ops: s.ops()})
		}
	}
	if s.isStrict() && s.now >= k.retryAt {
		k.retryAt = s.now + retryWait
		s.send(k, wire.OpInput, &wire.Input{Turn: next})
	}
}

func (s *sim) ops() (ops [][]byte) {
	if s.bulky && s.stormy {
		return [][]byte{s.bytes(wire.MaxInputBytes)}
	}
	for range s.IntN(3) {
		ops = append(ops, s.bytes(s.IntN(9)))
	}
	return ops
}

// sendOddInput sends one that may be early, late, a repeat with other ops, or too large.
func (s *sim) sendOddInput(k *socket) {
	input := &wire.Input{Turn: uint32(max(0, int(k.user.next)+s.between(-8, 11))), Ops: s.ops()}
	switch s.IntN(16) {
	case 0:
		input.Ops = make([][]byte, wire.MaxInputOps+s.IntN(2))
	case 1:
		input.Ops = [][]byte{s.bytes(wire.MaxInputBytes), s.bytes(s.IntN(2))}
	case 2:
		input.Turn = pick[uint32](s.dice, 1, 1<<31, 1<<32-1)
	}
	s.send(k, wire.OpInput, input)
}

func (s *sim) sendDraw(k *socket) {
	if !s.oneIn(4) {
		k.user.draws++
	}
	s.send(k, wire.OpDraw, &wire.Draw{Id: k.user.draws, Bound: pick[uint32](s.dice, 1, 6, 1<<32-1)})
}

func (s *sim) sendPing(k *socket) { s.send(k, wire.OpPing, &wire.Ping{Id: s.Uint32()}) }

func (s *sim) sendEvent(k *socket) {
	s.send(k, wire.OpClientEvent, &wire.ClientEvent{Data: s.bytes(4)})
}

func (s *sim) roam(k *socket) {
	near := func(reach int) int32 { return int32(s.between(-reach, reach)) }
	switch choice := s.IntN(16); {
	case choice == 0:
		s.sendEvent(k)
	case choice == 1:
		other := pick(s.dice, s.opened...).entity
		s.send(k, wire.OpHit, &wire.Hit{Id: s.Uint32(), Other: other, Tick: k.worldTick, Dx: near(9), Dy: near(9)})
	case choice > 6:
	case s.config.World.Authority == "server":
		s.send(k, wire.OpSteer, &wire.Steer{Seq: s.Uint32(), Dx: near(1200), Dy: near(1200)})
	default:
		from, reach := k.view[k.entity], pick(s.dice, 30, 100, 400)
		s.send(k, wire.OpMove, &wire.Move{Seq: s.Uint32(), X: from.x + near(reach), Y: from.y + near(reach)})
	}
}

func (s *sim) vote(k *socket) {
	result := "draw"
	if k.voted = true; k.user.liar || s.ballots.split {
		result = k.user.id + " won"
	}
	s.send(k, wire.OpResult, &wire.Result{Data: []byte(result)})
}

// report sends the checksum and the snapshot's hash that are due after a turn.
func (s *sim) report(k *socket, turn uint32) {
	if turn%checksumTurns == 0 {
		state := s.stateAfter(turn, k.user.liar && s.oneIn(2))
		s.send(k, wire.OpChecksum, &wire.Checksum{Turn: turn, Value: binary.BigEndian.Uint32(state)})
	}
	if every := uint32(s.config.Lockstep.SnapshotTurns); every > 0 && turn%every == 0 {
		state := s.stateAfter(turn, k.user.liar && s.oneIn(2))
		hash := sha256.Sum256(state)
		s.send(k, wire.OpSnapshot, &wire.Snapshot{Turn: turn, Hash: hash[:], Size: uint32(len(state))})
	}
}

// upload sends a state in parts. A liar's is false, whichever hash it goes under.
func (s *sim) upload(k *socket, turn uint32) {
	state, hash := s.stateAfter(turn, k.user.liar), sha256.Sum256(s.stateAfter(turn, k.user.liar && s.oneIn(2)))
	if k.user.liar {
		s.reach("fault false upload")
	}
	for offset := 0; offset < len(state); offset += wire.MaxSnapshotPartBytes {
		part := state[offset:min(len(state), offset+wire.MaxSnapshotPartBytes)]
		s.send(k, wire.OpSnapshot, &wire.Snapshot{Turn: turn, Hash: hash[:], Size: uint32(len(state)), Offset: uint32(offset), Data: part})
	}
}

// stateAfter is the game. The checks hold every client to the same turns, so the turn's number can stand for them.
func (s *sim) stateAfter(turn uint32, lie bool) []byte {
	if lie {
		turn = ^turn
	}
	return bytes.Repeat(binary.BigEndian.AppendUint32(nil, turn), s.stateBytes/4)
}
