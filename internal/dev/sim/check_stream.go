package sim

import (
	"bytes"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// watch is what the checks know of one socket. They see each message as it leaves or reaches the room.
type watch struct {
	welcomed, sawStart, toldToGo bool
	slot, entity                 uint32
	nextTurn                     uint32
	mayGetSnapshot               bool
	snapshot                     []byte // The parts so far.
	roster                       map[uint32]string

	allowance
	turnKeeping
	sight
	// sent counts the messages to it in this pass.
	sent      int
	owedDraws map[uint32]bool
}

func newWatch(fromTurn uint32, snapshot bool, now time.Duration) watch {
	return watch{
		nextTurn: fromTurn, mayGetSnapshot: snapshot, roster: map[uint32]string{}, owedDraws: map[uint32]bool{},
		allowance: allowance{wire.MaxMessagesPerSecond, now}, sight: sight{view: map[uint32]point{}},
	}
}

func (w *watch) isPlaying() bool { return w.slot != 0 && !w.toldToGo }

// observe checks one message to one socket.
func (s *sim) observe(k *socket, message proto.Message, size int) {
	s.checkOrder(k, message)
	s.checkLoad(k, size)
	switch m := message.(type) {
	case *wire.Welcome:
		s.checkWelcome(k, m)
	case *wire.Start:
		s.observeStart(k, m)
	case *wire.Turns:
		s.observeTurns(k, m)
	case *wire.Snapshot:
		s.observeSnapshot(k, m)
	case *wire.Desync:
		s.checkHorizon(k, m.Turn)
		s.checkDesync(m)
	case *wire.Pong:
		s.checkHorizon(k, m.Turn)
	case *wire.Drawn:
		s.observeDrawn(k, m)
	case *wire.Roster:
		s.applyChanges("roster", k.roster, m.Left, m.Joined)
	case *wire.World:
		s.observeWorld(k, m)
	case *wire.Event:
		if !slices.Contains(k.justLeft, m.Entity) {
			s.checkSees(k, m.Entity)
		}
	case *wire.Refusal:
		s.observeRefusal(k, m)
	case *wire.End:
		s.observeEnd(k, m)
	}
}

func (s *sim) checkOrder(k *socket, message proto.Message) {
	if _, isWelcome := message.(*wire.Welcome); isWelcome == k.welcomed {
		s.fail("Welcome is first", "%v gets %T; welcomed before: %v", k, message, k.welcomed)
	}
	if k.toldToGo || k.closed {
		s.fail("End is last", "%v gets %T after it has gone", k, message)
	}
	switch message.(type) {
	case *wire.Welcome, *wire.Start, *wire.Pong, *wire.Refusal, *wire.End:
	case *wire.Lobby:
		if k.sawStart {
			s.fail("Start", "%v gets Lobby after it", k)
		}
	default:
		if !k.sawStart {
			s.fail("Start", "%v gets %T before Start", k, message)
		}
	}
}

func (s *sim) observeStart(k *socket, start *wire.Start) {
	if s.config.Durable && s.database.start == nil {
		s.fail("saved before seen", "%v gets Start", k)
	}
	if k.sawStart {
		s.fail("Start", "%v gets it twice", k)
	}
	if s.history.start == nil && !s.config.Durable {
		s.beginPacing(start)
	}
	k.sawStart = true
	s.checkStart(start)
}

func (s *sim) observeTurns(k *socket, batch *wire.Turns) {
	if len(batch.Turns) == 0 || k.snapshot != nil {
		s.fail("same turns", "%v gets an empty batch, or one in the middle of a snapshot", k)
	}
	if batch.Behind > 0 {
		s.reach("catch-up in batches")
	}
	for _, turn := range batch.Turns {
		s.checkHorizon(k, turn.Turn)
		s.checkTurn(k, turn, k.nextTurn)
		k.nextTurn++
	}
}

// horizon is the last turn that a socket may know of.
func (s *sim) horizon(k *socket) uint32 {
	if k.slot != 0 || s.config.Lockstep == nil || s.isFinal() {
		return s.visible
	}
	return s.visible - min(s.visible, uint32(s.config.Lockstep.SpectatorDelayTurns))
}

func (s *sim) checkHorizon(k *socket, turn uint32) {
	switch {
	case turn > s.visible:
		s.fail("saved before seen", "%v learns of turn %d, but the last is %d", k, turn, s.visible)
	case turn > s.horizon(k):
		s.fail("spectator delay", "%v learns of turn %d at turn %d", k, turn, s.visible)
	}
}

func (s *sim) observeSnapshot(k *socket, part *wire.Snapshot) {
	s.checkHorizon(k, part.Turn)
	if part.Offset == 0 {
		k.snapshot = nil
	}
	if !k.mayGetSnapshot || int(part.Offset) != len(k.snapshot) {
		s.fail("true snapshot", "%v gets a part at offset %d that it does not expect", k, part.Offset)
	}
	if k.snapshot = append(k.snapshot, part.Data...); len(k.snapshot) < int(part.Size) {
		return
	}
	if part.Turn > 0 {
		s.reach("snapshot served")
		if !bytes.Equal(k.snapshot, s.stateAfter(part.Turn, false)) {
			s.fail("true snapshot", "%v gets a false state for turn %d", k, part.Turn)
		}
	}
	k.snapshot, k.nextTurn = nil, part.Turn+1
}

func (s *sim) observeRefusal(k *socket, refusal *wire.Refusal) {
	s.reach("refusal " + refusal.Code)
	if k.toldToGo = isRemoval(refusal.Code); k.toldToGo && refusal.Code != wire.Replaced {
		s.history.departures[k.slot]++
	}
	switch {
	case refusal.Code == wire.Stalled:
		s.checkStalled(k)
	case refusal.Code == wire.Lagging && !k.mayBeKicked:
		s.fail("removal", "%v has not been lagging for long enough", k)
	case k.toldToGo:
	case refusal.Code == wire.RateLimited:
		clear(k.owedDraws)
	case wire.Op(refusal.OpCode) == wire.OpInput:
		s.checkInputRefusal(k, refusal)
	case wire.Op(refusal.OpCode) == wire.OpDraw && refusal.Code == wire.TooLarge:
		clear(k.owedDraws)
	}
}
