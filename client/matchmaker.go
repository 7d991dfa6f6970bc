package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/douki/douki/internal/nakama"
)

var querySyntax = regexp.MustCompile(`[-+=&|><!(){}\[\]^"~*?:\\/ ]`)

// Ticket is a request to Nakama's matchmaker. The server needs `matchmaker` in DOUKI_HOOKS.
type Ticket struct {
	Preset string
	// Version is the game's. Players meet only those of the same one.
	Version                string
	MinPlayers, MaxPlayers int32
	// Multiple, if set, is what the number of players must divide by, such as the number of teams.
	Multiple int32
	// Query is in Nakama's query syntax, and is added to the term for the preset and the version.
	Query string
	// The properties are what others' queries see. Teams are balanced by the number "skill".
	Strings map[string]string
	Numbers map[string]float64

	// PartySize, if over 1, makes this user the leader of a party of so many, who will be on one team.
	// Invite is then called with a code to pass to the others, and the party queues once it is whole.
	PartySize int32
	Invite    func(code string)
	// PartyCode joins the party that has this code. The leader's ticket then stands for all but Preset and Version.
	PartyCode string
}

func (t Ticket) queue() string {
	if t.Version == "" {
		return t.Preset
	}
	return t.Preset + "@" + t.Version
}

// Matchmake is [Client.Queue] with a ticket that has only a preset and the numbers of players.
func (c *Client) Matchmake(ctx context.Context, preset string, minPlayers, maxPlayers int32) (Ref, error) {
	return c.Queue(ctx, Ticket{Preset: preset, MinPlayers: minPlayers, MaxPlayers: maxPlayers})
}

// Queue waits until the matchmaker has made a match for this user. Cancelling ctx leaves the queue.
// If the link dies, a lone player queues on the next node. The error is [ErrDisconnected] once there is none.
func (c *Client) Queue(ctx context.Context, ticket Ticket) (Ref, error) {
	w := &wait{ticket: ticket}
	err := w.checkParty()
	if err == nil {
		err = c.user.Authorized(ctx, func(authorization string) error {
			return c.user.Try(ctx, func(address string) error {
				socket, err := c.user.Dial(ctx, address, authorization, new(meter))
				if err != nil {
					return err
				}
				defer socket.Close()
				defer context.AfterFunc(ctx, socket.Cut)()
				return w.on(socket, func() { c.user.KeepFresh(ctx) })
			}, w.judge)
		})
	}
	if err != nil {
		return Ref{}, fmt.Errorf("matchmaking: %w", cmp.Or(ctx.Err(), expose(err)))
	}
	return Ref{ID: w.matchID}, nil
}

// wait is one user's stay in the queue.
type wait struct {
	ticket  Ticket
	partyID string
	// members holds the party's sessions, once this user is in it.
	members map[string]bool
	matchID string
}

// queueError is the matchmaker's own refusal.
type queueError string

func (e queueError) Error() string { return string(e) }

func (w *wait) checkParty() error {
	t := w.ticket
	id, queue, _ := strings.Cut(strings.TrimSpace(t.PartyCode), "/")
	switch w.partyID = id; {
	case t.PartyCode != "" && queue != t.queue():
		return fmt.Errorf("the party is for %q, and this game asks for %q", queue, t.queue())
	case t.PartyCode == "" && t.PartySize > 1 && t.Invite == nil:
		return errors.New("a party's leader needs Invite, to learn the code for the others")
	}
	return nil
}

func (w *wait) judge(err error) nakama.Verdict {
	_, refused := errors.AsType[queueError](err)
	switch {
	case w.members != nil: // A party lives on one node, and ends with its sockets.
		return nakama.Final
	case refused && w.ticket.PartyCode != "":
		return nakama.NotHere
	case refused:
		return nakama.Final
	}
	return judgeSocket(err)
}

func (w *wait) on(socket *nakama.Socket, everySecond func()) error {
	silence := watchSilence(defaultSilence, func(quiet bool) {
		if quiet {
			_ = socket.Write(&rtapi.Envelope{Cid: "ping", Message: &rtapi.Envelope_Ping{Ping: &rtapi.Ping{}}})
		}
		everySecond()
	}, socket.Cut)
	defer silence.stop()
	for request := w.firstRequest(); w.matchID == ""; {
		var envelope *rtapi.Envelope
		var err error
		if request != nil {
			request.Cid = "1"
			err = socket.Write(request)
		}
		if err == nil {
			envelope, err = socket.Read()
		}
		if err != nil {
			return fmt.Errorf("%w: the link was lost: %w", ErrDisconnected, err)
		}
		silence.heard()
		if request, err = w.take(envelope); err != nil {
			return err
		}
	}
	return nil
}

func (w *wait) firstRequest() *rtapi.Envelope {
	switch t := w.ticket; {
	case t.PartyCode != "":
		return &rtapi.Envelope{Message: &rtapi.Envelope_PartyJoin{PartyJoin: &rtapi.PartyJoin{PartyId: w.partyID}}}
	case t.PartySize > 1:
		return &rtapi.Envelope{Message: &rtapi.Envelope_PartyCreate{PartyCreate: &rtapi.PartyCreate{Open: true, Hidden: true, MaxSize: t.PartySize}}}
	}
	return &rtapi.Envelope{Message: &rtapi.Envelope_MatchmakerAdd{MatchmakerAdd: w.ticket.request()}}
}

func (t Ticket) request() *rtapi.MatchmakerAdd {
	add := &rtapi.MatchmakerAdd{
		MinCount: t.MinPlayers, MaxCount: t.MaxPlayers, StringProperties: map[string]string{}, NumericProperties: t.Numbers,
		Query: strings.TrimSpace("+properties.douki:" + querySyntax.ReplaceAllString(t.queue(), `\$0`) + " " + t.Query),
	}
	maps.Copy(add.StringProperties, t.Strings)
	add.StringProperties["douki"] = t.queue()
	if t.Multiple > 0 {
		add.CountMultiple = wrapperspb.Int32(t.Multiple)
	}
	return add
}

// take handles one envelope, and returns what to send next, if anything.
func (w *wait) take(envelope *rtapi.Envelope) (*rtapi.Envelope, error) {
	switch m := envelope.Message.(type) {
	case *rtapi.Envelope_Error:
		return nil, queueError(m.Error.GetMessage())
	case *rtapi.Envelope_MatchmakerMatched:
		if w.matchID = m.MatchmakerMatched.GetMatchId(); w.matchID == "" {
			return nil, queueError("the server made no Douki match, and its log says why: " +
				"check the preset's name, the numbers of players, and that DOUKI_HOOKS has matchmaker")
		}
	case *rtapi.Envelope_Party:
		if w.partyID == "" { // Nakama tells a leader twice.
			w.partyID = m.Party.GetPartyId()
			w.ticket.Invite(w.partyID + "/" + w.ticket.queue())
		}
		return w.partyChanged([]*rtapi.UserPresence{m.Party.GetSelf()}, nil), nil
	case *rtapi.Envelope_PartyPresenceEvent:
		return w.partyChanged(m.PartyPresenceEvent.GetJoins(), m.PartyPresenceEvent.GetLeaves()), nil
	case *rtapi.Envelope_PartyLeader, *rtapi.Envelope_PartyClose:
		if w.ticket.PartyCode != "" {
			return nil, queueError("the party's leader has left")
		}
	}
	if nakama.IsEviction(envelope) {
		return nil, evicted()
	}
	return nil, nil
}

// partyChanged has the leader queue each time that the party becomes whole. Nakama drops its ticket when anyone leaves.
func (w *wait) partyChanged(joins, leaves []*rtapi.UserPresence) *rtapi.Envelope {
	if w.members == nil {
		w.members = map[string]bool{}
	}
	for _, who := range leaves {
		delete(w.members, who.GetSessionId())
	}
	before := len(w.members)
	for _, who := range joins {
		w.members[who.GetSessionId()] = true
	}
	if w.ticket.PartyCode != "" || len(w.members) == before || len(w.members) < int(w.ticket.PartySize) {
		return nil
	}
	add := w.ticket.request()
	return &rtapi.Envelope{Message: &rtapi.Envelope_PartyMatchmakerAdd{PartyMatchmakerAdd: &rtapi.PartyMatchmakerAdd{
		PartyId: w.partyID, MinCount: add.MinCount, MaxCount: add.MaxCount, CountMultiple: add.CountMultiple, Query: add.Query,
		StringProperties: add.StringProperties, NumericProperties: add.NumericProperties,
	}}}
}
