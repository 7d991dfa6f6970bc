package client

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"

	"github.com/douki/douki/internal/link"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/wire"
)

// joinTimeout is how long a node that has opened a socket may take to send Welcome.
const joinTimeout = 15 * time.Second

// connect joins on whichever node runs the match.
func (m *Match) connect(ctx context.Context, matchID string) (conn *connection, err error) {
	user := m.client.user
	err = user.Authorized(ctx, func(authorization string) error {
		return user.TryHome(ctx, matchID, func(address string) error {
			s, err := user.Dial(ctx, address, authorization, &m.traffic)
			if err != nil {
				return err
			}
			conn = &connection{match: m, socket: s, address: address, matchID: matchID, serving: make(chan struct{})}
			if err = conn.join(ctx); err != nil {
				s.Close()
			}
			return err
		}, judgeSocket)
	})
	if errors.Is(err, nakama.ErrUnheard) {
		err = errMissing
	}
	return conn, expose(err)
}

// connectAwake is connect, begun again if the game resumes or has a new network meanwhile.
func (m *Match) connectAwake(ctx context.Context, matchID string) (conn *connection, err error) {
	err = m.client.life.persist(ctx, func(ctx context.Context, _ bool) error {
		conn, err = m.connect(ctx, matchID)
		return err
	})
	return conn, err
}

func (c *connection) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.socket.Cut)()

	request := &rtapi.MatchJoin{Id: &rtapi.MatchJoin_MatchId{MatchId: c.matchID}, Metadata: c.match.joinMetadata()}
	err := c.socket.Write(&rtapi.Envelope{Cid: "1", Message: &rtapi.Envelope_MatchJoin{MatchJoin: request}})
	for err == nil && (c.welcome == nil || (c.match.options.UDP && c.ticket == nil)) {
		var envelope *rtapi.Envelope
		if envelope, err = c.socket.Read(); err == nil {
			err = c.greeting(envelope)
		}
	}
	if err == nil && link.IsOffered(c.ticket) {
		err = c.openLink()
	}
	return err
}

// greeting takes a message from before the join is complete. Nakama's own reply to the join
// is not needed: it races with Welcome, which says more.
func (c *connection) greeting(envelope *rtapi.Envelope) (err error) {
	if refusal := envelope.GetError(); refusal != nil {
		return joinError(refusal)
	}
	if nakama.IsEviction(envelope) {
		return evicted()
	}
	encoding, data := c.match.options.Encoding, envelope.GetMatchData()
	switch wire.Op(data.GetOpCode()) {
	case wire.OpWelcome:
		c.welcome = new(wire.Welcome)
		err = encoding.Unmarshal(data.Data, c.welcome)
	case wire.OpRefusal:
		refusal := new(wire.Refusal)
		if err = encoding.Unmarshal(data.Data, refusal); err == nil {
			return &JoinError{Code: refusal.Code, Reason: refusal.Error()}
		}
	case wire.OpTravel:
		to := new(wire.Travel)
		if err = encoding.Unmarshal(data.Data, to); err == nil {
			return travelError{to}
		}
	case wire.OpTicket:
		c.ticket = new(wire.Ticket)
		err = encoding.Unmarshal(data.Data, c.ticket)
	}
	if err != nil {
		return fmt.Errorf("%w: op code %d: %w", ErrMalformed, data.OpCode, err)
	}
	return nil
}

// queueFull is all that tells Nakama's full queue of joins from a match's own refusal.
const queueFull = "Match is not currently accepting join requests"

func joinError(refusal *rtapi.Error) error {
	switch {
	case rtapi.Error_Code(refusal.Code) == rtapi.Error_MATCH_NOT_FOUND:
		return ErrGone
	case refusal.Message == queueFull:
		return &JoinError{Code: wire.TryAgain, Reason: wire.TryAgain + ": " + queueFull}
	}
	code, _, _ := strings.Cut(refusal.Message, " ")
	return &JoinError{Code: strings.TrimSuffix(code, ":"), Reason: refusal.Message}
}

func (m *Match) joinMetadata() map[string]string {
	m.receiving.Lock() // The last connection may still be serving.
	defer m.receiving.Unlock()
	metadata := map[string]string{
		"encoding":  m.options.Encoding.String(),
		"from_turn": strconv.FormatUint(uint64(m.stream.nextTurn), 10),
		"acks":      "true",
		"packed":    "true",
		"frame_kb":  "256",
		"commands":  m.commands.token(),
		"batch":     "true",
		"deltas":    "true",
		"probes":    "true",
		"desyncs":   "true",
	}
	if m.options.Spectator {
		metadata["role"] = "spectator"
	}
	if m.referee {
		metadata["role"] = "referee"
	}
	// A game that has begun to play wants the turns that it missed, not a jump.
	if m.options.Snapshot && m.stream.nextTurn == m.options.FromTurn {
		metadata["snapshot"] = "true"
	}
	if !m.options.NakamaSocket {
		metadata["websocket"] = "true"
	}
	if m.options.UDP {
		metadata["udp"] = "true"
	}
	return metadata
}
