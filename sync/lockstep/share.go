package lockstep

import "github.com/douki/douki/wire"

// load is the most that something takes in a turn.
type load struct{ bytes, ops int }

const (
	inputOverheadBytes = 6
	opOverheadBytes    = 3
)

var (
	drawLoad = load{bytes: 32, ops: 4}
	// maxExtra bounds what all players' late inputs and draws add to one turn, so that a replay file can hold it.
	maxExtra = load{bytes: 2 << 20, ops: 1 << 16}
)

func loadOf(ops [][]byte) load {
	size := 0
	for _, op := range ops {
		size += len(op)
	}
	return inputLoad(len(ops), size)
}

func inputLoad(ops, opBytes int) load {
	if ops == 0 {
		return load{}
	}
	return load{inputOverheadBytes + ops*opOverheadBytes + opBytes, ops}
}

// checkRoom holds a load against the player's share of the log and, if it is extra, of the next turn.
func (s *Sequencer) checkRoom(p *player, l load, extra bool) *wire.Refusal {
	seats := max(2, len(s.players))
	switch share := s.config.MaxLogBytes / seats; {
	case l.bytes == 0:
	case *p.spentBytes+l.bytes > share:
		p.exhausted, s.anyExhausted = true, true
		return wire.Refuse(wire.TooLarge, "this player's share of the turn log, %d bytes, is used up", share)
	case extra && (p.extra.bytes+l.bytes > maxExtra.bytes/seats || p.extra.ops+l.ops > maxExtra.ops/seats):
		return wire.Refuse(wire.TooLarge, "this player's late inputs and draws have filled their share of turn %d", s.Next())
	case s.config.CheckUser != nil:
		return s.config.CheckUser(p.who.UserId)
	}
	return nil
}

func (p *player) spend(l load, extra bool) {
	*p.spentBytes += l.bytes
	p.exhausted = false
	if extra {
		p.extra = load{p.extra.bytes + l.bytes, p.extra.ops + l.ops}
	}
}

// SpentBytes is what a user's ops and draws have added to the log.
func (s *Sequencer) SpentBytes(userID string) int {
	if spent := s.spentBytes[userID]; spent != nil {
		return *spent
	}
	return 0
}
