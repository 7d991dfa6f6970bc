package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/sync/lockstep"
)

// errand is what one node asks of another, or of itself. The asker has checked that its user may.
type errand struct {
	Verb   string        `json:"verb"`
	UserID string        `json:"user_id"`
	Key    string        `json:"payload"`
	Config *config.Match `json:"config,omitempty"`
	Party  *party        `json:"party,omitempty"`
	Order  *Order        `json:"order,omitempty"`
	Move   *move         `json:"move,omitempty"`
	Turn   lockstep.Turn `json:"turn,omitempty"`
	Owner  string        `json:"owner,omitempty"`
}

// The verbs, with the fields that each reads besides the user. Nodes of two releases meet in a deploy, so none changes its meaning.
const (
	verbOpen        = "open"       // Config.
	verbHold        = "hold_seats" // Party. It makes no match.
	verbSeat        = "seat"       // Party.
	verbLocate      = "locate"     // Key. It wakes nothing.
	verbWake        = "wake"       // Key.
	verbTakeOver    = "take_over"  // Key and Owner, who is then sent verbRelease.
	verbRelease     = "release"    // Key.
	verbWakeZone    = "wake_zone"  // Key. It also holds a seat.
	verbReceive     = "receive"    // Key. It is verbWakeZone, but fails if there is no seat.
	verbMove        = "move"       // Move.
	verbHoldKey     = "hold_key"   // Key. It wakes nothing.
	verbObey        = "obey"       // Order.
	verbRead        = "read_turns" // Key and Turn.
	verbQueued      = "queued"     // Key and Party.
	verbPhase       = "phase"      // Key.
	verbOffer       = "offer"      // Key.
	verbDecline     = "decline"    // Key.
	verbSurvey      = "survey"     // Key, which is the text of a search.
	verbDrainNode   = "drain"      // Key, which is the id of a Survey.
	verbUndrainNode = "undrain"    // Likewise.
	verbList        = "list"
	verbListUser    = "list_user"
	verbAwaiting    = "awaiting"
	verbPublic      = "public"
	verbWatch       = "watch" // Key.
)

// run does an errand here.
func (n *Node) run(ctx context.Context, e errand) (_ any, err error) {
	defer telemetry.Recover(&err, n.Log)
	switch e.Verb {
	case verbOpen:
		return n.Local.create(ctx, *e.Config, e.UserID)
	case verbHold, verbSeat:
		return n.Local.seat(ctx, *e.Party, e.Verb == verbSeat), nil
	case verbLocate:
		return n.Local.locate(ctx, e.Key, e.UserID)
	case verbWake:
		return n.waker.wake(ctx, e.Key, e.UserID, nil)
	case verbTakeOver:
		return n.handover.takeOver(ctx, e.Key, e.Owner)
	case verbRelease:
		return nil, n.handover.release(ctx, e.Key)
	case verbWakeZone:
		return n.Zones.wake(ctx, e.Key, e.UserID)
	case verbReceive:
		return n.Zones.receive(ctx, e.Key, e.UserID)
	case verbMove:
		return n.Local.move(ctx, *e.Move)
	case verbHoldKey:
		if m := n.Local.Get(e.Key); m != nil {
			return m.Hold(ctx, e.UserID), nil
		}
		return false, host.ErrStranger
	case verbObey:
		return n.Local.obey(ctx, *e.Order)
	case verbRead:
		return n.Local.readTurns(ctx, e.Key, e.Turn)
	case verbQueued:
		return n.Local.openQueued(ctx, e.Key, *e.Party)
	case verbPhase:
		return n.Local.phaseOf(e.Key)
	case verbOffer, verbDecline:
		return n.Local.offerOf(ctx, e.Key, e.UserID, e.Verb == verbDecline)
	case verbSurvey:
		return Fleet{n}.surveyHere(store.Search{Text: e.Key, UserID: e.UserID}), nil
	case verbDrainNode, verbUndrainNode:
		return true, Fleet{n}.setDrainingHere(ctx, e.Key, e.Verb == verbDrainNode)
	case verbList:
		return n.Local.describeAll(), nil
	case verbAwaiting:
		return n.Local.awaiting(ctx, e.UserID)
	case verbPublic:
		return n.Local.public(), nil
	case verbWatch:
		return n.Local.watch(ctx, e.Key, e.UserID)
	case verbListUser:
		return n.Local.entriesOf(e.UserID), nil
	}
	return nil, errOtherRelease
}

var (
	errOtherRelease = failure.New(failure.Unavailable, "another node runs a release of Douki that cannot do this; try again")
	errUnheard      = failure.New(failure.Unavailable, "another node does not answer; try again")
)

type errandAnswer struct {
	Value json.RawMessage `json:"value,omitempty"`
	failure.Error
}

// answer serves another node.
func (n *Node) answer(ctx context.Context, request []byte) []byte {
	var e errand
	var value any
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.DisallowUnknownFields() // Or a newer release's setting would be dropped in silence.
	err := decoder.Decode(&e)
	switch {
	case err != nil:
		err = errOtherRelease
	case !n.serving.Load():
		err = errStarting
	default:
		value, err = n.run(ctx, e)
	}
	if err != nil {
		return []byte(config.Encode(errandAnswer{Error: *failure.Of(err)}))
	}
	return []byte(config.Encode(errandAnswer{Value: json.RawMessage(config.Encode(value))}))
}

var errStarting = failure.New(failure.Unavailable, "that node is starting")

// here is this node, as a peer.
var here = store.Peer{}

// send runs an errand on a node.
func send[Answer any](ctx context.Context, n *Node, to store.Peer, e errand) (value Answer, _ error) {
	if to.ID == here.ID {
		answer, err := n.run(ctx, e)
		value, _ = answer.(Answer)
		return value, err
	}
	var answer errandAnswer
	data, err := n.calls.ask(ctx, to.ID, []byte(config.Encode(e)))
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	switch {
	case err != nil:
		return value, errUnheard
	case answer.Code != 0:
		return value, &answer.Error
	}
	return value, json.Unmarshal(answer.Value, &value)
}

// reply is one node's answer to an errand that all were sent.
type reply[Answer any] struct {
	from  store.Peer
	value Answer
	err   error
}

// canvass sends an errand to all the other live nodes at once. One that is starting has no matches, and is left out.
func canvass[Answer any](ctx context.Context, n *Node, e errand) ([]reply[Answer], error) {
	peers, err := n.Store.Peers(ctx, "")
	if err != nil {
		return nil, n.StorageFailure(e.Key, err)
	}
	replies := make([]reply[Answer], len(peers))
	var asking sync.WaitGroup
	for i, peer := range peers {
		asking.Go(func() {
			value, err := send[Answer](ctx, n, peer, e)
			replies[i] = reply[Answer]{peer, value, err}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(replies, func(r reply[Answer]) bool { return r.err != nil && r.err.Error() == errStarting.Error() }), nil
}

// withoutTheDead waits to see whether the silent nodes have died, and leaves out those that have. Just after a crash, a lease has yet to lapse.
func withoutTheDead[Answer any](ctx context.Context, n *Node, replies []reply[Answer]) []reply[Answer] {
	isSilent := func(r reply[Answer]) bool { return errors.Is(r.err, errUnheard) }
	for until := time.Now().Add(store.Lease); slices.ContainsFunc(replies, isSilent) && time.Now().Before(until); time.Sleep(answerPoll) {
		living, err := n.Store.Peers(ctx, "")
		if err != nil {
			break
		}
		replies = slices.DeleteFunc(replies, func(r reply[Answer]) bool {
			return isSilent(r) && !slices.ContainsFunc(living, func(p store.Peer) bool { return p.ID == r.from.ID })
		})
	}
	return replies
}

// seek runs an errand on whichever node has its match. The answer is NotFound only if every live node says so.
func seek[Answer any](ctx context.Context, n *Node, e errand) (Answer, error) {
	value, err := send[Answer](ctx, n, here, e)
	if !failure.Is(err, failure.NotFound) {
		return value, err
	}
	replies, listErr := canvass[Answer](ctx, n, e)
	if !slices.ContainsFunc(replies, func(r reply[Answer]) bool { return r.err == nil }) {
		replies = withoutTheDead(ctx, n, replies)
	}
	for _, r := range replies {
		switch {
		case errors.Is(r.err, errUnheard):
			err = failure.New(failure.Unavailable, "the match may be on the node %s, which does not answer; try again", nameOf(r.from))
		case failure.Is(r.err, failure.Unavailable):
			err = r.err
		case !failure.Is(r.err, failure.NotFound):
			return r.value, r.err
		case e.Order != nil && r.err.Error() != e.Order.notRunning().Error():
			return r.value, r.err // That node has the match, and what it lacks is the user.
		}
	}
	return value, cmp.Or(listErr, err)
}

func nameOf(peer store.Peer) string { return cmp.Or(peer.Address, peer.ID) }
