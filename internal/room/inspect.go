package room

import "github.com/douki/douki/wire"

// Counts are a match's totals since it began on this server.
type Counts struct {
	Inputs, LateInputs, RefusedInputs, Desyncs int
}

// Counts returns the totals for metrics.
func (r *Room) Counts() Counts {
	t := r.turns
	if t == nil {
		return Counts{}
	}
	return Counts{Inputs: t.inputs, LateInputs: t.LateInputs(), RefusedInputs: t.refusedInputs, Desyncs: t.desyncs}
}

// Report is what an operator may see of a match. It holds neither the seed nor the secret.
type Report struct {
	Turn       uint32       `json:"turn"`
	Tick       uint32       `json:"tick"`
	LogBytes   int          `json:"log_bytes"`
	Spectators int          `json:"spectators"`
	Seats      []SeatReport `json:"seats,omitzero"`
}

// SeatReport is one seat in a Report.
type SeatReport struct {
	Slot      wire.Slot `json:"slot"`
	UserID    string    `json:"user_id"`
	Username  string    `json:"username"`
	Connected bool      `json:"connected"`
}

// Report describes the match as it stands.
func (r *Room) Report() Report {
	report := Report{Turn: uint32(r.visibleTurn()), Spectators: len(r.door.spectators), Seats: []SeatReport{}}
	if r.turns != nil {
		report.LogBytes = r.turns.Log().Bytes()
	}
	if r.world != nil {
		report.Tick = r.world.LastTick()
	}
	for _, s := range r.seats.all {
		report.Seats = append(report.Seats, SeatReport{s.slot(), s.who.UserId, s.who.Username, s.client != nil})
	}
	return report
}

// HasPlayer reports whether a user has a seat, or has played in this lockstep match.
func (r *Room) HasPlayer(userID string) bool {
	return r.seats.byUser[userID] != nil || r.ledger.Has(userID)
}

// IsPlaying reports whether a client has a seat in the running match.
func (r *Room) IsPlaying(c *Client) bool { return r.phase == running && c.isPlayer() }

// Ended reports whether play is over on this server.
func (r *Room) Ended() bool { return r.phase == ended }

// EndReason is the reason that End gives, or "" until then.
func (r *Room) EndReason() string {
	if r.ending == nil {
		return ""
	}
	return r.ending.end.Reason
}
