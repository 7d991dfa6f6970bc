package client

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// The reasons for which a stream gives up its connection, besides a *wire.Refusal.
var (
	errOver     = errors.New("the match is over")
	errShutdown = fmt.Errorf("%w: the server is shutting down", ErrDisconnected)
)

// stream turns the messages of any number of connections into one unbroken run of events.
// It does no I/O.
type stream struct {
	encoding wire.Encoding
	emit     func(Event)
	ack      func(turn uint32)

	welcome  *wire.Welcome
	start    *wire.Start
	nextTurn uint32
	snapshot assembly
	view     view
	killCam  []*wire.Frame // Those of the parts so far.
	roster   roster
	draws    drawLog
}

// welcomed begins a connection, on which the server describes the world and the roster afresh.
func (s *stream) welcomed(welcome *wire.Welcome) {
	if s.welcome == nil || s.welcome.Slot != welcome.Slot || s.welcome.Entity != welcome.Entity {
		s.emit(welcome)
	}
	s.welcome = welcome
	s.snapshot, s.killCam = assembly{}, nil
	s.view.restart(welcome.Entity)
	s.roster.stale = true
}

// receive takes one message. An error means that the connection has nothing more to give.
func (s *stream) receive(op wire.Op, data []byte) error {
	message := wire.NewServerMessage(op)
	if message == nil || op == wire.OpWelcome || op == wire.OpTicket { // These two are the connection's.
		return nil
	}
	if err := s.encoding.Unmarshal(data, message); err != nil {
		if fault := s.fault(fmt.Errorf("op code %d: %w", op, err)); op == wire.OpWorld {
			return fault
		}
		return nil
	}
	return s.accept(message)
}

func (s *stream) accept(message proto.Message) error {
	switch m := message.(type) {
	case *wire.Start:
		if s.start == nil {
			s.start = m
			s.emit(m)
		}
	case *wire.Turns:
		return s.turns(m)
	case *wire.Snapshot:
		s.snapshotPart(m)
	case *wire.SnapshotWanted:
		if m.GetDesync() {
			s.emit(StateWanted{m.Turn})
		} else {
			s.emit(m)
		}
	case *wire.World:
		return s.world(m)
	case *wire.Correction:
		s.view.corrected(m.GetEpoch())
		s.emit(m)
	case *wire.KillCam:
		s.killCamPart(m)
	case *wire.Roster:
		if changes := s.roster.apply(m); changes != nil {
			s.emit(changes)
		}
	case *wire.Drawn:
		s.draws.add(m)
		s.emit(m)
	case *wire.Refusal:
		return s.refusal(m)
	case *wire.Travel:
		return travelError{m}
	case *wire.End:
		return s.end(m)
	default:
		s.emit(m)
	}
	return nil
}

// fault reports a malformed message. The error is for one that later messages build on, such as a
// World, after which only a new connection can go on.
func (s *stream) fault(cause error) error {
	err := fmt.Errorf("%w: %w", ErrMalformed, cause)
	s.emit(&Fault{err})
	return err
}

func (s *stream) turns(batch *wire.Turns) error {
	for _, turn := range batch.Turns {
		if turn.Turn < s.nextTurn {
			continue
		}
		if turn.Turn > s.nextTurn {
			return fmt.Errorf("%w: turn %d came where turn %d was due", ErrMalformed, turn.Turn, s.nextTurn)
		}
		if err := turn.Unpack(); err != nil {
			return s.fault(err)
		}
		s.nextTurn++
		for _, drawn := range turn.Draws {
			s.draws.add(drawn)
		}
		s.emit(turn)
	}
	if batch.Behind > 0 {
		s.ack(s.nextTurn - 1)
	}
	return nil
}

func (s *stream) snapshotPart(part *wire.Snapshot) {
	switch snapshot, err := s.snapshot.add(part); {
	case err != nil:
		_ = s.fault(err)
	case snapshot != nil:
		s.nextTurn = snapshot.Turn + 1
		s.emit(snapshot)
	}
}

// maxKillCamFrames bounds what waits for a kill-cam's last part.
const maxKillCamFrames = 1 << 16

func (s *stream) killCamPart(part *wire.KillCam) {
	if len(s.killCam) < maxKillCamFrames {
		s.killCam = append(s.killCam, part.Frames...)
	}
	if !part.More {
		part.Frames, s.killCam = s.killCam, nil
		s.emit(part)
	}
}

func (s *stream) world(update *wire.World) error {
	first := s.view.stale
	changes, err := s.view.apply(update)
	if err != nil {
		return s.fault(err)
	}
	if changes == nil {
		return nil
	}
	notices := unbatch(changes)
	if first || hasNews(changes) || len(notices) == 0 {
		s.emit(changes)
	}
	for _, notice := range notices {
		s.emit(notice)
	}
	return nil
}

// unbatch takes the events and verdicts out of a World, in their order.
func unbatch(update *wire.World) (notices []Event) {
	taken := 0
	takeEvents := func(until int) {
		for ; taken < min(until, len(update.Events)); taken++ {
			notices = append(notices, update.Events[taken])
		}
	}
	for i, verdict := range update.Verdicts {
		if i < len(update.VerdictPlaces) {
			takeEvents(int(update.VerdictPlaces[i]))
		}
		notices = append(notices, verdict)
	}
	takeEvents(len(update.Events))
	update.Events, update.Verdicts, update.VerdictPlaces = nil, nil, nil
	return notices
}

func hasNews(w *wire.World) bool {
	return len(w.Entered)+len(w.Moved)+len(w.Left)+len(w.Changed) > 0 || w.PrivateState != nil || w.MatchState != nil || w.Speed != nil || w.Following != nil ||
		w.Radius != nil || w.DashTicks != nil || len(w.Opened)+len(w.Closed) > 0
}

func (s *stream) refusal(refusal *wire.Refusal) error {
	if s.emit(refusal); isRemoval(refusal) {
		return refusal
	}
	return nil
}

// isRemoval reports whether a refusal comes with removal from the match.
func isRemoval(refusal *wire.Refusal) bool {
	switch refusal.Code {
	case wire.Lagging, wire.Stalled, wire.Replaced, wire.Removed, wire.TryAgain:
		return true
	}
	return false
}

func (s *stream) end(end *wire.End) error {
	if end.Reason == wire.EndShutdown && len(end.Secret) == 0 {
		return errShutdown
	}
	s.emit(end)
	if s.start != nil {
		if err := s.draws.verify(s.start.Commitment, end.Secret); err != nil {
			return err
		}
	}
	return errOver
}
