package room

import (
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// View answers questions about a room as it stands, and changes nothing.
type View struct{ room *Room }

// View is the room's.
func (r *Room) View() View { return View{r} }

// Status is the changing part of the match's label.
func (v View) Status() config.Status {
	r := v.room
	status := config.Status{Phase: config.Running, Players: r.table.Connected()}
	switch r.phase {
	case inLobby:
		status.Phase = config.Lobby
	case ended:
		status.Phase = config.Ended
	}
	if r.door.TakesNewcomers() && !r.Config.ByInvitation() {
		status.FreeSeats = r.door.FreeSeats()
	}
	return status
}

// Label is the match's public label.
func (v View) Label() string { return v.room.Config.Label(v.room.Key, v.Status()) }

// Counts are a match's totals since it began on this server.
type Counts struct {
	Inputs, LateInputs, RefusedInputs, Desyncs int
}

// Counts returns the totals for metrics.
func (v View) Counts() Counts {
	t := v.room.turns
	if t == nil {
		return Counts{}
	}
	return Counts{Inputs: t.inputs, LateInputs: t.LateInputs(), RefusedInputs: t.refusedInputs, Desyncs: v.room.reports.desyncs}
}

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
}

// SeatReport is one seat in a Report.
type SeatReport struct {
	Slot      wire.Slot `json:"slot"`
	UserID    string    `json:"user_id"`
	Username  string    `json:"username"`
	Connected bool      `json:"connected"`
}

// Report describes the match.
func (v View) Report() Report {
	r := v.room
	report := Report{Turn: uint32(r.feed.Visible()), Tick: r.scene.lastTick(), Spectators: r.door.Spectators(), Seats: []SeatReport{}}
	if r.turns != nil {
		report.LogBytes = r.turns.Log().Bytes()
	}
	if r.referee != nil {
		report.NeedsReferee, report.RefereeLag = r.referee.IsMissing(), r.referee.Lag()
	}
	for _, s := range r.table.All() {
		report.Seats = append(report.Seats, SeatReport{s.Slot(), s.Who.UserId, s.Who.Username, s.Connected()})
	}
	return report
}

// TurnsSoFar gives Start and the visible turns from first on, up to about maxBytes. Start is nil until there are turns to read.
func (v View) TurnsSoFar(first lockstep.Turn, maxBytes int) (_ *wire.Start, _ journal.Span, visible lockstep.Turn) {
	r := v.room
	visible = r.feed.Visible()
	switch {
	case !r.announced || r.turns == nil:
		return nil, journal.Span{}, 0
	case first > visible:
		return r.start, journal.Span{}, visible
	}
	return r.start, journal.SpanFrom(r.turns.Log(), first, visible, maxBytes), visible
}

// Expects reports whether a user has a seat, or one is held for them.
func (v View) Expects(userID string) bool { return v.room.door.Expects(userID) }

// TakesNewcomers reports whether the match's phase lets new players in. Once false, it stays so.
func (v View) TakesNewcomers() bool { return v.room.door.TakesNewcomers() }

// HasPlayer reports whether a user has a seat, has had one, or is named for one.
func (v View) HasPlayer(userID string) bool {
	r := v.room
	return r.table.Knows(userID) || r.reports.ledger.Has(userID) || r.Config.SeatOf(userID) >= 0
}

// players are all who played in a lockstep match, or those seated in another, in slot order.
func (v View) players() []*wire.Player {
	if v.room.turns != nil {
		return v.room.reports.ledger.Players()
	}
	return v.room.table.Players()
}

// UserIDs are those who have played in a lockstep match, or have a seat.
func (v View) UserIDs() (userIDs []string) {
	ledger := v.room.reports.ledger
	for _, who := range ledger.Players() {
		userIDs = append(userIDs, who.UserId)
	}
	for _, s := range v.room.table.All() {
		if !ledger.Has(s.Who.UserId) {
			userIDs = append(userIDs, s.Who.UserId)
		}
	}
	return userIDs
}

// IsPlaying reports whether a client has a seat in the running match.
func (v View) IsPlaying(c *Client) bool { return v.room.phase == running && c.isPlayer() }

// Ended reports whether play is over on this server.
func (v View) Ended() bool { return v.room.phase == ended }

// IsOverdue reports whether a strict turn is waiting for inputs, and nothing else.
func (v View) IsOverdue() bool { return v.room.isTurnDue() }

// HandsOver reports whether this server is through with a durable match that has not ended.
func (v View) HandsOver() bool { return v.room.ending.handsOver() }

// Done reports whether everyone has been told of the end, so that the match can stop.
func (v View) Done() bool {
	r := v.room
	return r.ending.isCleared() && len(r.clients.present)+len(r.gate.waiting) == 0 && r.now >= r.ending.doneAt
}

// EndReason is the reason that End gives, or "" until then.
func (v View) EndReason() string {
	if v.room.ending == nil {
		return ""
	}
	return v.room.ending.end.Reason
}
