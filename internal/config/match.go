// Package config holds a match's settings, and the label that publishes them. Package parser reads what people type.
package config

// Match is a match's config in full, after its preset and the defaults have been applied.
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
