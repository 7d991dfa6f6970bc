package sim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// ledger follows every input from its arrival to the one turn in which it must appear.
type ledger struct {
	accepted map[inputID]bool
	due      map[uint32][]entry // By the turn that must hold them.
	// restored is the last turn of an earlier server.
	restored uint32
}

type inputID struct{ slot, turn uint32 }

type entry struct {
	inputID
	ops [][]byte
}

// turnKeeping is how one socket stands with the turns.
type turnKeeping struct {
	awaitedFrom          uint32
	lagging, mayBeKicked bool
	laggingSince         time.Duration
	owedRefusals         []*wire.Refusal
}

func newLedger() ledger { return ledger{due: map[uint32][]entry{}} }

// reopenLedger writes off the inputs that are not in a saved turn. Only strict turns show which inputs they hold.
func (s *sim) reopenLedger() {
	l := &s.ledger
	l.accepted, l.restored = map[inputID]bool{}, s.sealed
	maps.DeleteFunc(l.due, func(turn uint32, _ []entry) bool { return turn > l.restored })
	for _, turn := range s.history.turns {
		for _, input := range turn.Inputs {
			l.accepted[inputID{input.Slot, turn.Turn}] = s.isStrict()
		}
	}
}

// noteReceived updates the checks with a message that the room has just had. allowed is false if it
// may be over the rate limit.
func (s *sim) noteReceived(k *socket, p packet, allowed bool, before room.Counts) {
	if p.op == wire.OpInput {
		s.noteInput(k, p, allowed, before)
	}
	if p.op == wire.OpResync {
		k.mayGetSnapshot = true
	}
	if !k.isPlaying() || !k.sawStart {
		return
	}
	switch m := p.message.(type) {
	case *wire.Draw:
		if allowed && !s.history.drawn[drawID{k.slot, m.Id}] {
			k.owedDraws[m.Id] = true
		}
	case *wire.Checksum:
		s.noteChecksum(k.slot, m, allowed)
	case *wire.Result:
		s.ballots.noteResult(k.user.id, m, allowed)
	case *wire.Move:
		s.noteMove(k, m, allowed)
	}
}

// noteInput compares the room's decision, which its counters show at once, with the protocol's.
func (s *sim) noteInput(k *socket, p packet, allowed bool, before room.Counts) {
	after := s.room.View().Counts()
	input, _ := p.message.(*wire.Input)
	switch {
	case s.config.Lockstep == nil || k.slot == 0 || !k.sawStart:
		return
	case after.Inputs == before.Inputs:
		if allowed {
			s.fail("applied or refused", "%v is within its rate, but its input is dropped", k)
		}
		return
	}
	refused, code := after.RefusedInputs > before.RefusedInputs, s.judge(k, input)
	if refused && code == "" && len(input.Ops) > 0 && s.host.MaxLogBytes < roomyLogBytes {
		code = wire.TooLarge // The protocol leaves the size of a fair share open.
	}
	switch {
	case refused != (code != ""):
		s.fail("applied or refused", "%v sends %v before turn %d; refused: %v, but the rules say %q", k, input, s.sealed+1, refused, code)
	case refused:
		k.owedRefusals = append(k.owedRefusals, &wire.Refusal{Code: code, Turn: input.GetTurn()})
	default:
		s.accept(k, input)
	}
}

// judge gives the code with which an input must be refused, or "".
func (s *sim) judge(k *socket, input *wire.Input) string {
	c, lateness := s.config.Lockstep, int(s.sealed)+1-int(input.GetTurn())
	switch {
	case input.GetTurn() == 0:
		return wire.Malformed
	case s.ledger.accepted[inputID{k.slot, input.Turn}]:
		return ""
	case len(input.Ops) > wire.MaxInputOps || len(slices.Concat(input.Ops...)) > wire.MaxInputBytes:
		return wire.TooLarge
	case !s.isStrict() && s.hasLagged(k, lateness):
		return wire.Lagging
	case -lateness > c.LeadTurns:
		return wire.TooEarly
	case lateness > c.LateTurns, lateness > 0 && s.isStrict(), input.Turn <= s.ledger.restored:
		return wire.TooLate
	}
	return ""
}

func (s *sim) hasLagged(k *socket, lateness int) bool {
	if !k.lagging {
		k.laggingSince = s.now
	}
	k.lagging = lateness > s.config.Lockstep.KickTurns
	k.mayBeKicked = k.lagging && (s.now-k.laggingSince).Milliseconds() >= int64(s.config.Lockstep.KickAfterMS)
	return k.mayBeKicked
}

func (s *sim) accept(k *socket, input *wire.Input) {
	l, id, next := &s.ledger, inputID{k.slot, input.Turn}, s.sealed+1
	if k.awaitedFrom == 0 && input.Turn >= next {
		k.awaitedFrom = input.Turn
	}
	if l.accepted[id] {
		s.reach("repeated input")
		return
	}
	if l.accepted[id] = true; input.Turn < next {
		s.reach("late input")
	}
	if turn := max(next, input.Turn); len(input.Ops) > 0 {
		l.due[turn] = append(l.due[turn], entry{id, input.Ops})
	}
}

func (s *sim) checkInputRefusal(k *socket, got *wire.Refusal) {
	if got.Code == wire.NotAllowed {
		return
	}
	if len(k.owedRefusals) == 0 || k.owedRefusals[0].Code != got.Code || k.owedRefusals[0].Turn != got.Turn {
		s.fail("applied or refused", "%v gets %v for turn %d, but is owed %v", k, got, got.Turn, k.owedRefusals)
	}
	k.owedRefusals = k.owedRefusals[1:]
}

// checkApplied demands that a turn holds exactly the ops that were accepted for it.
func (s *sim) checkApplied(turn *wire.Turn) {
	entries := s.ledger.due[turn.Turn]
	delete(s.ledger.due, turn.Turn)
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.slot, b.slot), cmp.Compare(a.turn, b.turn)) })
	var want []*wire.SlotInput
	for i, e := range entries {
		if i == 0 || e.slot != entries[i-1].slot {
			want = append(want, &wire.SlotInput{Slot: e.slot})
		}
		want[len(want)-1].Ops = append(want[len(want)-1].Ops, e.ops...)
	}
	if !sameInputs(turn.Inputs, want) {
		s.fail("applied or refused", "turn %d holds %v, but should hold %v", turn.Turn, turn.Inputs, want)
	}
}
