package sim

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// history is the one account of the match that every client and storage must share. No crash resets it.
type history struct {
	start *wire.Start
	turns []*wire.Turn
	// present is the user in each slot after the last turn, and owners in each slot that was ever used.
	present, owners map[uint32]string
	// departures counts, by slot, the leaves that have happened and that no turn has told yet.
	departures map[uint32]int
	draws      map[uint32]*wire.Drawn // By index.
	drawn      map[drawID]bool
}

type drawID struct{ slot, id uint32 }

func newHistory() history {
	return history{
		present: map[uint32]string{}, owners: map[uint32]string{}, departures: map[uint32]int{}, draws: map[uint32]*wire.Drawn{}, drawn: map[drawID]bool{},
	}
}

func (h *history) last() uint32 { return uint32(len(h.turns)) }

func (h *history) hasPlayed(userID string) bool {
	for _, owner := range h.owners {
		if owner == userID {
			return true
		}
	}
	return false
}

func (s *sim) checkStart(start *wire.Start) {
	h := &s.history
	if h.start != nil {
		if !proto.Equal(start, h.start) {
			s.fail("Start", "%v differs from the first, %v", start, h.start)
		}
		return
	}
	if sum := sha256.Sum256(s.secret); !bytes.Equal(start.Commitment, sum[:]) {
		s.fail("draws verify", "the commitment is not the secret's hash")
	}
	if count := len(start.Players); count < s.config.MinPlayers || count > s.config.MaxPlayers {
		s.fail("Start", "it has %d players", count)
	}
	h.start = start
	s.applyChanges("Start", h.present, nil, start.Players)
}

// checkTurn holds a turn against the first copy of it, or the first copy against the rules.
func (s *sim) checkTurn(holder any, turn *wire.Turn, number uint32) {
	h := &s.history
	switch {
	case turn.Turn != number || number > h.last()+1:
		s.fail("same turns", "%v gets turn %d in place of turn %d", holder, turn.Turn, number)
	case number <= h.last():
		if first := h.turns[number-1]; first != turn && !sameTurn(first, turn) {
			s.fail("same turns", "%v gets %v, but another got %v", holder, turn, first)
		}
		return
	}
	h.turns = append(h.turns, turn)
	s.applyChanges("turn", h.present, turn.Left, turn.Joined)
	// One who came and went between two turns leaves in the second, so only a turn without arrivals is exact.
	if len(turn.Joined) == 0 && len(h.present) > s.config.MaxPlayers {
		s.fail("seats", "turn %d leaves %d players in the game", number, len(h.present))
	}
	for _, slot := range turn.Left {
		if h.departures[slot]--; h.departures[slot] < 0 {
			s.fail("joined and left", "turn %d has slot %d leave, which has only changed sockets, if that", number, slot)
		}
	}
	for _, input := range turn.Inputs {
		if h.owners[input.Slot] == "" {
			s.fail("joined and left", "slot %d has input in turn %d, before it has joined", input.Slot, number)
		}
	}
	s.checkApplied(turn)
	for _, drawn := range turn.Draws {
		s.checkDrawn(drawn)
	}
}

// sameTurn is proto.Equal, without its cost for the common turn that has only inputs.
func sameTurn(a, b *wire.Turn) bool {
	if len(a.Joined)+len(a.Left)+len(a.Draws)+len(b.Joined)+len(b.Left)+len(b.Draws) > 0 {
		return proto.Equal(a, b)
	}
	return sameInputs(a.Inputs, b.Inputs)
}

func sameInputs(a, b []*wire.SlotInput) bool {
	return slices.EqualFunc(a, b, func(a, b *wire.SlotInput) bool {
		return a.Slot == b.Slot && slices.EqualFunc(a.Ops, b.Ops, bytes.Equal)
	})
}

func (s *sim) applyChanges(source string, present map[uint32]string, left []uint32, joined []*wire.Player) {
	for _, slot := range left {
		if present[slot] == "" {
			s.fail("joined and left", "a %s has slot %d leave, which is not there", source, slot)
		}
		delete(present, slot)
	}
	for _, who := range joined {
		if present[who.Slot] != "" {
			s.fail("joined and left", "a %s has slot %d join, which is there", source, who.Slot)
		}
		if owner := s.history.owners[who.Slot]; owner != "" && owner != who.UserId {
			s.fail("seats", "slot %d was %s's, and is now %s's", who.Slot, owner, who.UserId)
		}
		present[who.Slot], s.history.owners[who.Slot] = who.UserId, who.UserId
	}
}

// observeDrawn takes a draw of a match without lockstep. Each socket gets an unbroken run of them, but a new
// socket may be ahead of the others' backlogs, and a backlog dies with its socket.
func (s *sim) observeDrawn(k *socket, drawn *wire.Drawn) {
	if drawn.Index == 0 || k.lastDraw != 0 && drawn.Index != k.lastDraw+1 {
		s.fail("draws verify", "%v gets %v after draw %d", k, drawn, k.lastDraw)
	}
	k.lastDraw = drawn.Index
	if first := s.history.draws[drawn.Index]; first == nil {
		s.checkDrawn(drawn)
	} else if first != drawn && !proto.Equal(first, drawn) {
		s.fail("draws verify", "%v differs from the first, %v", drawn, first)
	}
}

func (s *sim) checkDrawn(drawn *wire.Drawn) {
	h, id := &s.history, drawID{drawn.Slot, drawn.Id}
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(drawn.Index)))
	switch {
	case s.config.Lockstep != nil && int(drawn.Index) != len(h.draws)+1:
		s.fail("draws verify", "%v follows draw %d", drawn, len(h.draws))
	case h.drawn[id]:
		s.fail("draws verify", "%v answers a repeat", drawn)
	case uint64(drawn.Value) != binary.BigEndian.Uint64(mac.Sum(nil))%uint64(drawn.Bound):
		s.fail("draws verify", "%v is not what the secret gives", drawn)
	}
	s.reach("draw")
	h.draws[drawn.Index], h.drawn[id] = drawn, true
	for _, k := range s.sockets {
		if k.slot == drawn.Slot {
			delete(k.owedDraws, drawn.Id)
		}
	}
}
