package room

import (
	"slices"

	"cmp"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/turnplay"
	"github.com/douki/douki/internal/vitals"
	"github.com/douki/douki/wire"
)

// View answers questions about a room as it stands, and changes nothing.
type View struct{ room *Room }

// View is the room's.
func (r *Room) View() View { return View{r} }

// Status is the changing part of the match's label.
func (v View) Status() config.Status {
	r := v.room
	status := config.Status{Phase: config.Running, Players: r.presence.table.Connected()}
	switch r.phase {
	case inLobby:
		status.Phase = config.Lobby
	case ended:
		status.Phase = config.Ended
	}
	if r.presence.door.TakesNewcomers() && !r.Config.ByInvitation() {
		status.FreeSeats = r.presence.door.FreeSeats()
	}
	return status
}

// Label is the match's public label.
func (v View) Label() string { return v.room.Config.Label(v.room.Key, v.Status()) }

// Counts returns the totals for metrics.
func (v View) Counts() Counts { return v.room.turns.Counts() }

// Report is what an operator may see of a match. It holds neither the seed nor the secret.
type Report struct {
	Turn       uint32       `json:"turn"`
	Tick       uint32       `json:"tick"`
	LogBytes   int          `json:"log_bytes"`
	Spectators int          `json:"spectators"`
	Seats      []SeatReport `json:"seats,omitzero"`
	// NeedsReferee is set while a match that has a referee in its config has none at work.
	NeedsReferee bool `json:"needs_referee,omitempty"`
	RefereeLag   int  `json:"referee_lag_turns,omitempty"`
	Desyncs      int  `json:"desyncs,omitempty"`
	// MadeBy is a user's id, "server", "matchmaker" or "queue". Of a match that was stored without it, it may be "client".
	MadeBy string `json:"made_by"`
	// WaitingFor are the slots without whose inputs a strict turn is overdue. It is nil in any other match.
	WaitingFor []wire.Slot `json:"waiting_for,omitzero"`
	// The host adds these, and each seat's figures. Measuring is set while round trips and the rules' time are yet to come.
	Measuring bool             `json:"measuring,omitempty"`
	TickTime  *vitals.TickTime `json:"tick_time,omitempty"`
}

// SeatReport is one seat in a Report.
type SeatReport struct {
	Slot      wire.Slot `json:"slot"`
	UserID    string    `json:"user_id"`
	Username  string    `json:"username"`
	Connected bool      `json:"connected"`
	*vitals.Player
}

// Report describes the match.
func (v View) Report() Report {
	r := v.room
	report := Report{Turn: r.turns.LastTurn(), LogBytes: r.turns.LogBytes(), Tick: r.world.LastTick(), Spectators: r.presence.door.Spectators(), Seats: []SeatReport{}}
	report.Desyncs, report.MadeBy = v.Counts().Desyncs, v.MadeBy()
	if referee := r.Referee(); referee != nil {
		report.NeedsReferee, report.RefereeLag = referee.IsMissing(), referee.Lag()
	}
	if c := r.Config.Lockstep; c != nil && c.Mode == config.Strict {
		report.WaitingFor = []wire.Slot{}
	}
	for _, s := range r.presence.table.All() {
		report.Seats = append(report.Seats, SeatReport{Slot: s.Slot(), UserID: s.Who.UserId, Username: s.Who.Username, Connected: s.Connected()})
		if report.WaitingFor != nil && r.phase == running && (s.IsAwaited() || r.turns.WaitsFor(s.Slot())) {
			report.WaitingFor = append(report.WaitingFor, s.Slot())
		}
	}
	return report
}

// MadeBy is as in a Report.
func (v View) MadeBy() string {
	if v.room.Queued {
		return "queue"
	}
	return cmp.Or(v.room.Creator, v.room.Origin())
}

// TurnsSoFar gives Start and the visible turns from first on, up to about maxBytes. Start is nil until there are turns to read.
func (v View) TurnsSoFar(first turnplay.Turn, maxBytes int) (_ *wire.Start, span journal.Span, visible turnplay.Turn) {
	r := v.room
	if !r.announced || !r.turns.HasTurns() {
		return nil, span, 0
	}
	span, visible = r.turns.Since(first, maxBytes)
	return r.start, span, visible
}

// Expects reports whether a user has a seat, or one is held for them.
func (v View) Expects(userID string) bool { return v.room.presence.door.Expects(userID) }

// Awaits reports whether a user has a seat that they have not quit, or a fixed one in the lobby. A rematch is only an offer.
func (v View) Awaits(userID string) bool {
	r := v.room
	if seat := r.presence.table.Of(userID); seat != nil {
		return r.phase != ended && (seat.Connected() || !slices.Contains(r.presence.quitting, seat))
	}
	return r.phase == inLobby && r.Config.SeatOf(userID) >= 0 && r.Config.RematchOf == "" && !r.presence.door.IsBanned(userID)
}

// TakesNewcomers reports whether the match's phase lets new players in. Once false, it stays so.
func (v View) TakesNewcomers() bool { return v.room.presence.door.TakesNewcomers() }

// HasPlayer reports whether a user has a seat, has had one, or is named for one.
func (v View) HasPlayer(userID string) bool {
	r := v.room
	return r.presence.table.Knows(userID) || r.turns.Reports().HasPlayed(userID) || r.Config.SeatOf(userID) >= 0
}

// players are all who played in a lockstep match, or those seated in another, in slot order.
func (v View) players() []*wire.Player {
	if v.room.turns.HasTurns() {
		return v.room.turns.Reports().Players()
	}
	return v.room.presence.table.Players()
}

// UserIDs are those who have played in a lockstep match, or have a seat.
func (v View) UserIDs() (userIDs []string) {
	reports := v.room.turns.Reports()
	for _, who := range reports.Players() {
		userIDs = append(userIDs, who.UserId)
	}
	for _, s := range v.room.presence.table.All() {
		if !reports.HasPlayed(s.Who.UserId) {
			userIDs = append(userIDs, s.Who.UserId)
		}
	}
	return userIDs
}

// IsPlaying reports whether a client has a seat in the running match.
func (v View) IsPlaying(c *Client) bool { return v.room.phase == running && c.IsPlayer() }

// Ended reports whether play is over on this server.
func (v View) Ended() bool { return v.room.phase == ended }

// IsOverdue reports whether a strict turn is waiting for inputs, and nothing else.
func (v View) IsOverdue() bool { return v.room.turns.IsDue() }

// HandsOver reports whether this server is through with a durable match that has not ended.
func (v View) HandsOver() bool { return v.room.ending.handsOver() }

// Done reports whether everyone has been told of the end, so that the match can stop.
func (v View) Done() bool {
	r := v.room
	return r.ending.isCleared() && len(r.clients.Present())+r.passage.Waiting() == 0 && r.now >= r.ending.doneAt
}

// EndReason is the reason that End gives, or "" until then.
func (v View) EndReason() string {
	if v.room.ending == nil {
		return ""
	}
	return v.room.ending.end.Reason
}

// Result is that of a match which has ended `finished`.
func (v View) Result() (result []byte, finished bool) {
	if v.EndReason() != wire.EndFinished {
		return nil, false
	}
	return v.room.ending.end.Result, true
}
