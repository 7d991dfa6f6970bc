package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/nakama"
	"github.com/douki/douki/wire"
)

// A backOff's pause doubles from the first to the longest. Up to half of each is random,
// so that the players of a restarted server do not all come back at once.
const (
	firstBackOff   = 100 * time.Millisecond
	longestBackOff = 2 * time.Second
)

type backOff struct{ pause time.Duration }

func (b *backOff) sleep(ctx context.Context) error {
	b.pause = min(max(firstBackOff, 2*b.pause), longestBackOff)
	return sleep(ctx, b.pause/2+rand.N(b.pause/2))
}

const (
	// missingPatience is how long errMissing must last to be believed. Players resume well within it.
	missingPatience = 15 * time.Second
	// maxMalformedStays is how many connections in a row may end on a malformed message; then the match closes.
	maxMalformedStays = 5
)

// stayConnected serves one connection after another, and says why there can be no more.
func (m *Match) stayConnected(conn *connection) error {
	for malformed := 0; ; {
		err := conn.serve()
		m.conn.Store(nil)
		if malformed++; !errors.Is(err, ErrMalformed) {
			malformed = 0
		}
		_, travels := errors.AsType[travelError](err)
		if m.options.NoReconnect && !travels || m.ctx.Err() != nil || malformed == maxMalformedStays || !m.worthReconnecting(err) {
			conn.handover.successor(false)
			return err
		}
		conn, err = m.follow(conn, err)
		if errors.Is(err, ErrEnded) && m.stream.welcome != nil {
			return m.finishFromReplay()
		}
		if err != nil {
			return err
		}
		if m.adopt(conn); !travels {
			m.emit(Status{State: Connected})
		}
	}
}

// follow finds the connection that comes after one which has ended.
func (m *Match) follow(last *connection, cause error) (*connection, error) {
	_, travels := errors.AsType[travelError](cause)
	if !travels && !last.handover.succeeded.Load() {
		m.emit(Status{State: Reconnecting, Err: cause})
	}
	if next := last.handover.successor(!travels); next != nil {
		return next, nil
	}
	return m.reconnect(m.ctx, Ref{last.matchID, last.welcome.Key}, cause)
}

// adopt makes conn the match's connection, before any of its messages are taken.
func (m *Match) adopt(conn *connection) {
	m.welcome.Store(conn.welcome)
	m.stream.welcomed(conn.welcome)
	if undone := m.commands.welcomed(conn.welcome, time.Now()); undone > 0 {
		m.emit(Undone{undone})
	}
	m.reportLost(conn.welcome.GetEventsHeard())
	m.conn.Store(conn)
	for _, message := range m.pending.reconnected() {
		_ = m.write(message) // It stays pending.
	}
	m.sendCommands()
}

func (m *Match) worthReconnecting(err error) bool {
	if removal, ok := errors.AsType[*wire.Refusal](err); ok {
		// One who stalled a lobby by never getting ready would only stall it again.
		return removal.Code == wire.Lagging || removal.Code == wire.TryAgain || (removal.Code == wire.Stalled && m.stream.start != nil)
	}
	return !errors.Is(err, errOver) && !errors.Is(err, ErrUnfairDraw)
}

// reconnect finds a way back into a match, or into the zone that it sends the player to.
func (m *Match) reconnect(ctx context.Context, ref Ref, cause error) (*connection, error) {
	ctx, trying, cancel := m.client.life.within(ctx, m.options.ReconnectFor)
	defer cancel()
	patience, missingSince := min(missingPatience, m.options.ReconnectFor/2), time.Duration(0)
	atOnce := errors.Is(cause, errShutdown) // The server spaces its matches out, and each waits for its last player.
	if atOnce {
		patience = m.options.ReconnectFor // It has not ended, but its database may be away.
		if m.Welcome().Slot != 0 {
			ref.ID = "" // A stopping node can leave a join unanswered until it exits.
		}
	}
	travelled := false
	for pause, last := new(backOff), cause; ; {
		if travel, travels := errors.AsType[travelError](last); travels {
			m.stream.depart(travel.to)
			ref, atOnce, travelled = Ref{Key: travel.to.Key}, !travelled, true
		}
		var conn *connection
		err := m.client.life.persist(ctx, func(ctx context.Context, again bool) (err error) {
			if again {
				trying.renew()
				pause, missingSince = new(backOff), 0
			} else if !atOnce && pause.sleep(ctx) != nil {
				return ctx.Err()
			}
			conn, err = m.rejoin(ctx, &ref)
			return err
		})
		atOnce, last = false, err
		refused, _ := errors.AsType[*JoinError](err)
		missing := errors.Is(err, errMissing)
		if !missing {
			missingSince = trying.elapsed()
		}
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, ErrEnded):
			return nil, err
		case ctx.Err() != nil:
			return nil, fmt.Errorf("%w after trying for %v: %w", ErrDisconnected, m.options.ReconnectFor, cause)
		case travelled && refused != nil && refused.Code == wire.MatchFull:
			cause = err // The character can be nowhere else, so it waits for a seat.
		case hopeless(err) && (!missing || trying.elapsed()-missingSince >= patience):
			return nil, err
		default:
			cause = err
		}
	}
}

// rejoin tries the id that it knows, and then asks where the match is now.
func (m *Match) rejoin(ctx context.Context, known *Ref) (conn *connection, err error) {
	if err = ErrGone; known.ID != "" {
		conn, err = m.connect(ctx, known.ID)
	}
	_, evicted := errors.AsType[*wire.Refusal](err)
	if _, travels := errors.AsType[travelError](err); err == nil || evicted || travels || judgeSocket(err) == nakama.Silent {
		return conn, err
	}
	missing := errors.Is(err, ErrGone)
	ref, lookErr := m.lookUp(ctx, known.Key)
	switch {
	case errors.Is(err, errMissing) && errors.Is(lookErr, ErrGone):
		return nil, errMissing
	case lookErr != nil && (missing || errors.Is(lookErr, ErrEnded)):
		return nil, lookErr
	case lookErr == nil && (ref.ID != known.ID || missing):
		known.ID = ref.ID
		conn, err = m.connect(ctx, ref.ID)
	}
	if errors.Is(err, ErrGone) {
		return nil, errors.New("the match is on a node that cannot be reached")
	}
	return conn, err
}

// lookUp finds the match's current id. A spectator may not resume a match, so it asks for
// one that the players have resumed.
func (m *Match) lookUp(ctx context.Context, key string) (Ref, error) {
	if welcome := m.Welcome(); welcome == nil || welcome.Slot != 0 {
		return m.client.Resume(ctx, key)
	}
	if settings, _ := config.ParseLabel(m.Welcome().Label); !settings.Durable {
		return Ref{}, ErrGone
	}
	ref, err := m.client.watchable(ctx, key)
	if err != nil {
		return Ref{}, errMissing
	}
	return ref, nil
}

func hopeless(err error) bool {
	if refused, ok := errors.AsType[*JoinError](err); ok {
		switch refused.Code {
		case wire.MatchFull, wire.AlreadyStarted, wire.NotInvited, wire.BadMetadata, wire.Removed, wire.NotAdmitted:
			return true
		}
	}
	_, evicted := errors.AsType[*wire.Refusal](err)
	return evicted || errors.Is(err, ErrGone) || nakama.CodeOf(err) == nakama.CodeUnauthenticated
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
