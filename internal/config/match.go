// Package config holds a match's settings, and the label that publishes them. Package parser reads what people type.
package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Match is a match's config in full, after its preset and the defaults have been applied.
// A setting that protocol 1 lacked has its default as its zero value, which keeps it out of the label.
type Match struct {
	Preset          string            `json:"preset"`
	TickRate        int               `json:"tick_rate"`
	MinPlayers      int               `json:"min_players"`
	MaxPlayers      int               `json:"max_players"`
	FillWaitMS      int               `json:"fill_wait_ms"`
	WaitReady       bool              `json:"wait_ready"`
	LateJoin        bool              `json:"late_join"`
	RejoinSec       int               `json:"rejoin_sec"`
	MaxSpectators   int               `json:"max_spectators"`
	Invited         []string          `json:"invited,omitempty"` // Empty: anyone.
	Seed            *uint32           `json:"seed,omitempty"`    // Nil: a random one.
	Durable         bool              `json:"durable"`
	EmptyTimeoutSec int               `json:"empty_timeout_sec"`
	Tags            map[string]string `json:"tags"`
	Game            string            `json:"game"`
	Lockstep        *Lockstep         `json:"lockstep"` // Nil: off.
	World           *World            `json:"world"`    // Nil: off.

	Seats           []Seat `json:"seats,omitempty"` // Empty: slots follow the order of joining.
	Teams           int    `json:"teams,omitempty"`
	Private         bool   `json:"private,omitempty"`
	LobbyTimeoutSec int    `json:"lobby_timeout_sec,omitempty"`
	Referee         string `json:"referee,omitempty"`
	Result          Result `json:"result,omitzero"`
	Zone            string `json:"zone,omitempty"`
	Characters      bool   `json:"characters,omitempty"`
	ExpireSec       int    `json:"expire_sec,omitempty"`
	Version         string `json:"version,omitempty"`
	SenderKBPerSec  int    `json:"sender_kb_per_sec,omitempty"` // 0: DefaultSenderKBPerSec.
	Rating          string `json:"rating,omitempty"`
	Leaderboard     bool   `json:"leaderboard,omitempty"`
	Rematch         *bool  `json:"rematch,omitempty"` // Nil: on.
	RematchOf       string `json:"rematch_of,omitempty"`
}

// AllowsRematch reports whether the players may offer one.
func (m Match) AllowsRematch() bool { return m.Rematch == nil || *m.Rematch }

// Unrated is the config of a match whose players chose each other.
func (m Match) Unrated() Match {
	m.Rating, m.Leaderboard = "", false
	return m
}

// RefereeID is the name and the version that a referee must have to judge the match, as in "duel@2".
func (m Match) RefereeID() string { return RefereeID(m.Referee, m.Version) }

// RefereeID joins a referee's name and its version, if it has one, and folds them as a config does.
func RefereeID(name, version string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name)+"@"+strings.TrimSpace(version), "@"))
}

// DefaultSenderKBPerSec is several times what honest play sends.
const DefaultSenderKBPerSec = 16

// SenderBytesPerSecond is how many of their own bytes one player may have passed on.
func (m Match) SenderBytesPerSecond() int {
	return cmp.Or(m.SenderKBPerSec, DefaultSenderKBPerSec) << 10
}

// Seat is one entry of the config's `seats`.
type Seat struct {
	UserID string `json:"user_id"`
	Team   uint32 `json:"team"`
	Data   string `json:"data"`
}

// MaxSeatBytes bounds a match's seat data and picks together, as JSON writes them, so that Start fits a frame of 64 KB.
const MaxSeatBytes = 24 << 10

// SeatBytes is how much of MaxSeatBytes the seats' data takes.
func (m Match) SeatBytes() (size int) {
	for _, seat := range m.Seats {
		size += len(Encode(seat.Data)) - len(`""`)
	}
	return size
}

// SeatOf gives the index of a user's entry in Seats, or -1.
func (m Match) SeatOf(userID string) int {
	return slices.IndexFunc(m.Seats, func(seat Seat) bool { return seat.UserID == userID })
}

// ByInvitation reports whether only named users may play.
func (m Match) ByInvitation() bool { return len(m.Seats) > 0 || len(m.Invited) > 0 }

// MayPlay reports whether a user is one whom the match is open to.
func (m Match) MayPlay(userID string) bool {
	if len(m.Seats) > 0 {
		return m.SeatOf(userID) >= 0
	}
	return len(m.Invited) == 0 || slices.Contains(m.Invited, userID)
}

// MayWatch reports whether a user may be a spectator.
func (m Match) MayWatch(userID string) bool {
	return !m.Private || m.MayPlay(userID) || slices.Contains(m.Invited, userID)
}

// Result is the config's `result` section. A nil field has its default.
type Result struct {
	DeadlineSec int  `json:"deadline_sec,omitempty"`
	AbsentSec   *int `json:"absent_sec,omitempty"`
	RefereeSec  *int `json:"referee_sec,omitempty"`
	Vote        bool `json:"vote,omitempty"`
}

// The defaults of Result's fields.
const (
	DefaultAbsentSec  = 30
	DefaultRefereeSec = 30
)

// Absence is how long one who has left still counts as a voter, or has until they forfeit.
func (r Result) Absence() time.Duration {
	return time.Duration(*cmp.Or(r.AbsentSec, new(DefaultAbsentSec))) * time.Second
}

// RefereeWait is how long a match waits for its referee once the players are done.
func (r Result) RefereeWait() time.Duration {
	return time.Duration(*cmp.Or(r.RefereeSec, new(DefaultRefereeSec))) * time.Second
}

// Lockstep is the config's `lockstep` section.
type Lockstep struct {
	Mode                string `json:"mode"`
	LeadTurns           int    `json:"lead_turns"`
	LateTurns           int    `json:"late_turns"`
	KickTurns           int    `json:"kick_turns"`
	KickAfterMS         int    `json:"kick_after_ms"`
	StallTimeoutMS      int    `json:"stall_timeout_ms"`
	SpectatorDelayTurns int    `json:"spectator_delay_turns"`
	SnapshotTurns       int    `json:"snapshot_turns"` // Clients vouch for a snapshot this often; 0 is never.
}

// World is the config's `world` section.
type World struct {
	Authority  string     `json:"authority"`
	CellSize   int32      `json:"cell_size"`
	CellMargin int32      `json:"cell_margin"`
	Bounds     [4]int32   `json:"bounds"`
	Spawns     [][2]int32 `json:"spawns"` // Empty: random.
	MaxSpeed   int32      `json:"max_speed"`
	Hits       string     `json:"hits"`
	HitRange   int32      `json:"hit_range"`
	HitRadius  int32      `json:"hit_radius"`
	RewindMS   int        `json:"rewind_ms"`

	Map           string `json:"map,omitempty"`
	Dimensions    int    `json:"dimensions,omitempty"` // 3, or 0 for a flat world.
	EyeHeight     int32  `json:"eye_height,omitempty"`
	MovesPerTick  int    `json:"moves_per_tick,omitempty"`
	FollowDelayMS *int   `json:"follow_delay_ms,omitempty"` // Nil: spectators see none of the world.

	PlayerRadius int32 `json:"player_radius,omitempty"`
	LineOfSight  bool  `json:"line_of_sight,omitempty"`
	FixedRewind  bool  `json:"fixed_rewind,omitempty"`
	Record       bool  `json:"record,omitempty"`
}

// DefaultRewindMS is the default of World.RewindMS.
const DefaultRewindMS = 250

// FixesRewind reports whether somebody chose the rewind. Where they chose the default's value, FixedRewind says so.
func (w *World) FixesRewind() bool { return w.FixedRewind || w.RewindMS != DefaultRewindMS }

// ShowsWorld reports whether spectators may follow a player.
func (m Match) ShowsWorld() bool { return m.World != nil && m.World.FollowDelayMS != nil }

// IsRecorded reports whether the match keeps a recording of its world.
func (m Match) IsRecorded() bool { return m.World != nil && m.World.Record }

// IsLastingZone reports whether the match sleeps when it is empty, and outlives a panic.
func (m Match) IsLastingZone() bool { return m.Zone != "" && m.Durable }

// MapName is "" for a match without walls.
func (m Match) MapName() string {
	if m.World == nil {
		return ""
	}
	return m.World.Map
}

// The values of Lockstep.Mode.
const (
	Strict     = "strict"
	Optimistic = "optimistic"
)

// Status is the part of a label that changes during a match.
type Status struct {
	Phase     string `json:"phase"`
	Players   int    `json:"players"`
	FreeSeats int    `json:"free_seats"`
}

// The values of Status.Phase.
const (
	Lobby   = "lobby"
	Running = "running"
	Ended   = "ended"
)
