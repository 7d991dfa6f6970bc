package seats

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/wire"
)

const (
	// matchedWait is how long a matchmaker match or a rematch waits for everyone whom it was made for.
	matchedWait = 30 * time.Second
	// ReadyWait is how long one player may be the only one who is not ready.
	ReadyWait = 60 * time.Second

	// Each Lobby message lists everyone and goes to everyone, so past a hundred players they come less often.
	minNewsInterval     = 500 * time.Millisecond
	newsIntervalPerPair = 50 * time.Microsecond
)

// Lobby is a match before its start.
type Lobby struct {
	door             *Door
	table            *Table
	config           *config.Match
	matched, offered bool

	hasEnough   bool
	enoughSince time.Duration
	quitter     string // The user whose Quit leaves a fixed seat empty for good.
	changed     bool
	nextNewsAt  time.Duration
}

// NewLobby opens one at time 0. It is matched if the matchmaker made it for the users whom the config names,
// and offered if it is a rematch.
func NewLobby(door *Door, matched, offered bool) *Lobby {
	return &Lobby{door: door, table: door.table, config: door.table.config, matched: matched, offered: offered}
}

// Ready notes that a player has loaded. A repeat is no error, even after the start.
func (l *Lobby) Ready(s *Seat, now time.Duration) *wire.Refusal {
	switch {
	case s.ready:
	case l.table.hasStarted():
		return wire.Refuse(wire.NotAllowed, "the match has already started")
	default:
		s.ready, s.readySince, l.changed = true, now, true
	}
	return nil
}

// Pick sets a player's choice.
func (l *Lobby) Pick(s *Seat, data []byte) *wire.Refusal {
	switch {
	case len(data) > wire.MaxPickBytes:
		return wire.Refuse(wire.TooLarge, "%d bytes; a pick holds at most %d", len(data), wire.MaxPickBytes)
	case bytes.Equal(data, s.Who.Pick):
		return nil
	case l.table.hasStarted():
		return wire.Refuse(wire.NotAllowed, "the match has already started")
	}
	size := l.config.SeatBytes() + base64.StdEncoding.EncodedLen(len(data))
	for _, other := range l.table.all {
		if other != s {
			size += base64.StdEncoding.EncodedLen(len(other.Who.Pick))
		}
	}
	if size > config.MaxSeatBytes {
		return wire.Refuse(wire.TooLarge, "the match's seat data and picks would take %d bytes as JSON; the limit is %d", size, config.MaxSeatBytes)
	}
	s.Who.Pick, l.changed = data, true
	return nil
}

// Quit notes that a user has turned the match down. One with fixed seats is then cancelled.
func (l *Lobby) Quit(userID string) {
	if l.config.SeatOf(userID) >= 0 {
		l.quitter = userID
	}
}

// HasQuit reports whether this user's Quit cancelled the match.
func (l *Lobby) HasQuit(userID string) bool { return l.quitter == userID }

// Touch has the next News go out, because someone has come or gone.
func (l *Lobby) Touch() { l.changed = true }

// News returns the lobby as its clients should see it, if it has changed and they are due to hear.
func (l *Lobby) News(now time.Duration) *wire.Lobby {
	if !l.changed || now < l.nextNewsAt {
		return nil
	}
	news := &wire.Lobby{}
	for _, s := range l.table.all {
		if who := s.Who; s.connected {
			news.Players = append(news.Players, &wire.LobbyPlayer{
				Slot: who.Slot, UserId: who.UserId, Username: who.Username, Team: who.Team, Data: who.Data, Pick: who.Pick, Ready: s.ready,
			})
		}
	}
	pairs := len(news.Players) * len(news.Players)
	// One player can bring each of these on, so their bytes go at a sender's rate.
	sending := time.Duration(proto.Size(news)) * time.Second / time.Duration(l.config.SenderBytesPerSecond())
	l.changed, l.nextNewsAt = false, now+max(minNewsInterval, time.Duration(pairs)*newsIntervalPerPair, sending)
	return news
}

// Laggard returns the one player who has kept all the others waiting for ReadyWait, if there is one.
func (l *Lobby) Laggard(now time.Duration) (laggard *Seat) {
	if !l.config.WaitReady || l.table.connected < 2 {
		return nil
	}
	var aloneSince time.Duration
	for _, s := range l.table.all {
		if !s.connected {
			continue
		}
		if !s.ready {
			if laggard != nil {
				return nil
			}
			laggard = s
		}
		aloneSince = max(aloneSince, s.readySince)
	}
	if now-aloneSince < ReadyWait {
		return nil
	}
	return laggard
}

// CanStart reports whether the lobby waits for nothing more.
func (l *Lobby) CanStart(now time.Duration) bool {
	enough := l.table.connected >= l.config.MinPlayers
	if enough && !l.hasEnough {
		l.enoughSince = now
	}
	l.hasEnough = enough
	return enough && !l.waitsForMore(now) && !l.waitsForArrivals(now) && !l.waitsForReady()
}

func (l *Lobby) waitsForMore(now time.Duration) bool {
	switch {
	case len(l.config.Seats) > 0:
		return l.table.connected < len(l.config.Seats)
	case l.matched:
		return l.table.connected < len(l.config.Invited) && now < matchedWait
	}
	return l.table.connected < l.config.MaxPlayers && now-l.enoughSince < time.Duration(l.config.FillWaitMS)*time.Millisecond
}

func (l *Lobby) waitsForArrivals(now time.Duration) bool {
	return l.table.connected < len(l.table.all) || !l.config.LateJoin && l.door.holdsUpLobby(now)
}

func (l *Lobby) waitsForReady() bool {
	return l.config.WaitReady && slices.ContainsFunc(l.table.all, func(s *Seat) bool { return !s.ready })
}

// Cancellation says why the match will never start, or gives "".
func (l *Lobby) Cancellation(now time.Duration) string {
	timeout := time.Duration(l.config.LobbyTimeoutSec) * time.Second
	if timeout > 0 && now >= timeout {
		return fmt.Sprintf("the match did not start within %v", timeout)
	}
	for i, seat := range l.config.Seats {
		if l.door.IsBanned(seat.UserID) || l.HasQuit(seat.UserID) {
			return fmt.Sprintf("the player of slot %d has left for good", i+1)
		}
		// A matchmaker match with seats cannot start without one of them, as another would.
		if (l.offered || l.matched && timeout == 0) && now >= matchedWait && l.table.Of(seat.UserID) == nil {
			return fmt.Sprintf("the player of slot %d is not here after %v", i+1, matchedWait)
		}
	}
	return ""
}

// Dodgers are the users to blame for a Cancellation: one who left for good, or else those who are not here, or else those who are not ready.
func (l *Lobby) Dodgers() []string {
	expected := slices.Clone(l.config.Invited)
	for _, seat := range l.config.Seats {
		expected = append(expected, seat.UserID)
	}
	for _, isBlameless := range []func(userID string) bool{
		func(userID string) bool { return !l.HasQuit(userID) && !l.door.IsBanned(userID) },
		func(userID string) bool { return l.table.Of(userID) != nil },
		func(userID string) bool { return !l.config.WaitReady || l.table.Of(userID).IsReady() },
	} {
		if dodgers := slices.DeleteFunc(slices.Clone(expected), isBlameless); len(dodgers) > 0 {
			return dodgers
		}
	}
	return nil
}
