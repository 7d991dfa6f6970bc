package journal

import "github.com/douki/douki/internal/config"

// Config is the stored form of a config.Match. Its sections are converted whole, so a new field in one of them
// stops this file compiling until someone decides what an older checkpoint means by it.
type Config struct {
	Preset          string            `json:"preset"`
	TickRate        int               `json:"tick_rate"`
	MinPlayers      int               `json:"min_players"`
	MaxPlayers      int               `json:"max_players"`
	FillWaitMS      int               `json:"fill_wait_ms"`
	WaitReady       bool              `json:"wait_ready"`
	LateJoin        bool              `json:"late_join"`
	RejoinSec       int               `json:"rejoin_sec"`
	MaxSpectators   int               `json:"max_spectators"`
	Invited         []string          `json:"invited,omitempty"`
	Seed            *uint32           `json:"seed,omitempty"`
	Durable         bool              `json:"durable"`
	EmptyTimeoutSec int               `json:"empty_timeout_sec"`
	Tags            map[string]string `json:"tags"`
	Game            string            `json:"game"`
	Lockstep        *storedLockstep   `json:"lockstep"`
	World           *storedWorld      `json:"world"`
	Additions
}

// Additions are the settings of version 2. One that is absent has its default.
type Additions struct {
	Seats           []storedSeat `json:"seats,omitempty"`
	Teams           int          `json:"teams,omitempty"`
	Private         bool         `json:"private,omitempty"`
	LobbyTimeoutSec int          `json:"lobby_timeout_sec,omitempty"`
	Referee         string       `json:"referee,omitempty"`
	Result          storedResult `json:"result,omitzero"`
	Zone            string       `json:"zone,omitempty"`
	Characters      bool         `json:"characters,omitempty"`
	ExpireSec       int          `json:"expire_sec,omitempty"`
	Version         string       `json:"version,omitempty"`
	SenderKBPerSec  int          `json:"sender_kb_per_sec,omitempty"`
	Rating          string       `json:"rating,omitempty"`
	Leaderboard     bool         `json:"leaderboard,omitempty"`
	Rematch         *bool        `json:"rematch,omitempty"`
	RematchOf       string       `json:"rematch_of,omitempty"`
}

type storedLockstep struct {
	Mode                string `json:"mode"`
	LeadTurns           int    `json:"lead_turns"`
	LateTurns           int    `json:"late_turns"`
	KickTurns           int    `json:"kick_turns"`
	KickAfterMS         int    `json:"kick_after_ms"`
	StallTimeoutMS      int    `json:"stall_timeout_ms"`
	SpectatorDelayTurns int    `json:"spectator_delay_turns"`
	SnapshotTurns       int    `json:"snapshot_turns"`
}

type storedWorld struct {
	Authority  string     `json:"authority"`
	CellSize   int32      `json:"cell_size"`
	CellMargin int32      `json:"cell_margin"`
	Bounds     [4]int32   `json:"bounds"`
	Spawns     [][2]int32 `json:"spawns"`
	MaxSpeed   int32      `json:"max_speed"`
	Hits       string     `json:"hits"`
	HitRange   int32      `json:"hit_range"`
	HitRadius  int32      `json:"hit_radius"`
	RewindMS   int        `json:"rewind_ms"`

	// These came with version 2.
	Map           string `json:"map,omitempty"`
	Dimensions    int    `json:"dimensions,omitempty"`
	EyeHeight     int32  `json:"eye_height,omitempty"`
	MovesPerTick  int    `json:"moves_per_tick,omitempty"`
	FollowDelayMS *int   `json:"follow_delay_ms,omitempty"`

	// These came with version 3.
	PlayerRadius int32 `json:"player_radius,omitempty"`
	LineOfSight  bool  `json:"line_of_sight,omitempty"`
	FixedRewind  bool  `json:"fixed_rewind,omitempty"`
	Record       bool  `json:"record,omitempty"`
}

type storedSeat struct {
	UserID string `json:"user_id"`
	Team   uint32 `json:"team"`
	Data   string `json:"data"`
}

type storedResult struct {
	DeadlineSec int  `json:"deadline_sec,omitempty"`
	AbsentSec   *int `json:"absent_sec,omitempty"`
	RefereeSec  *int `json:"referee_sec,omitempty"`
	Vote        bool `json:"vote,omitempty"`
}

// StoreConfig gives a config's stored form, which shares its memory.
func StoreConfig(m config.Match) Config {
	c := Config{
		Preset: m.Preset, TickRate: m.TickRate, MinPlayers: m.MinPlayers, MaxPlayers: m.MaxPlayers, FillWaitMS: m.FillWaitMS,
		WaitReady: m.WaitReady, LateJoin: m.LateJoin, RejoinSec: m.RejoinSec, MaxSpectators: m.MaxSpectators, Invited: m.Invited,
		Seed: m.Seed, Durable: m.Durable, EmptyTimeoutSec: m.EmptyTimeoutSec, Tags: m.Tags, Game: m.Game,
		Lockstep: (*storedLockstep)(m.Lockstep), World: (*storedWorld)(m.World),
		Additions: Additions{
			Teams: m.Teams, Private: m.Private, LobbyTimeoutSec: m.LobbyTimeoutSec, Referee: m.Referee, Result: storedResult(m.Result),
			Zone: m.Zone, Characters: m.Characters, Version: m.Version, SenderKBPerSec: m.SenderKBPerSec, ExpireSec: m.ExpireSec,
			Rating: m.Rating, Leaderboard: m.Leaderboard, Rematch: m.Rematch, RematchOf: m.RematchOf,
		},
	}
	for _, seat := range m.Seats {
		c.Seats = append(c.Seats, storedSeat(seat))
	}
	return c
}

// Match is the reverse of StoreConfig.
func (c Config) Match() config.Match {
	m := config.Match{
		Preset: c.Preset, TickRate: c.TickRate, MinPlayers: c.MinPlayers, MaxPlayers: c.MaxPlayers, FillWaitMS: c.FillWaitMS,
		WaitReady: c.WaitReady, LateJoin: c.LateJoin, RejoinSec: c.RejoinSec, MaxSpectators: c.MaxSpectators, Invited: c.Invited,
		Seed: c.Seed, Durable: c.Durable, EmptyTimeoutSec: c.EmptyTimeoutSec, Tags: c.Tags, Game: c.Game,
		Lockstep: (*config.Lockstep)(c.Lockstep), World: (*config.World)(c.World),
		Teams: c.Teams, Private: c.Private, LobbyTimeoutSec: c.LobbyTimeoutSec, Referee: c.Referee, Result: config.Result(c.Result),
		Zone: c.Zone, Characters: c.Characters, Version: c.Version, SenderKBPerSec: c.SenderKBPerSec, ExpireSec: c.ExpireSec,
		Rating: c.Rating, Leaderboard: c.Leaderboard, Rematch: c.Rematch, RematchOf: c.RematchOf,
	}
	for _, seat := range c.Seats {
		m.Seats = append(m.Seats, config.Seat(seat))
	}
	return m
}
