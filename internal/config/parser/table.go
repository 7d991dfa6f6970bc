package parser

import (
	"cmp"
	"math"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/walls"
)

// A value past one of these limits is refused.
const (
	maxTickRate        = 60
	maxLockstepPlayers = 128
	maxWorldPlayers    = 2000
	maxSpectators      = 2000
	maxWindowTurns     = 3600
	maxDelayTurns      = 60 * 60 * maxTickRate // An hour at any tick rate.
	maxWaitMS          = 24 * 60 * 60 * 1000
	maxExpirySec       = 10 * 365 * 24 * 60 * 60
	maxWaitSec         = 30 * 24 * 60 * 60
	maxFollowDelayMS   = 10 * 60 * 1000
	maxMovesPerTick    = 100_000
	maxSenderKB        = 512
	maxRewindMS        = 5000
)

// A setting is one name that a config may hold.
type setting struct {
	section, name string
	about         string
	schema        schema
	set           func(*config.Match, node) error
	get           func(*config.Match) any
	takesNull     bool // Otherwise null leaves the preset's value.
}

func (s setting) path() string { return join(s.section, s.name) }

// table lists every setting of a match. The parser and the JSON Schema are driven by it, and the manual is checked against it.
var table = []setting{
	top("preset", freeName, func(m *config.Match) *string { return &m.Preset },
		"The preset that this config patches."),
	top("tick_rate", whole(1, maxTickRate), func(m *config.Match) *int { return &m.TickRate },
		"Turns and world ticks a second."),
	top("min_players", whole(1, maxWorldPlayers), func(m *config.Match) *int { return &m.MinPlayers },
		"How many players the match needs to start."),
	top("max_players", whole(1, maxWorldPlayers), func(m *config.Match) *int { return &m.MaxPlayers },
		"The number of seats; with lockstep, 128 at most."),
	top("fill_wait_ms", whole(0, maxWaitMS), func(m *config.Match) *int { return &m.FillWaitMS },
		"Extra time in the lobby for a match that could start but is not full."),
	top("wait_ready", boolean, func(m *config.Match) *bool { return &m.WaitReady },
		"Hold the start until each player in the lobby has sent Ready."),
	top("late_join", boolean, func(m *config.Match) *bool { return &m.LateJoin },
		"Let newcomers in after the start."),
	top("rejoin_sec", whole(0, maxWaitSec), func(m *config.Match) *int { return &m.RejoinSec },
		"How long an absent player keeps their seat. Without late join they keep it for the whole match."),
	top("max_spectators", whole(0, maxSpectators), func(m *config.Match) *int { return &m.MaxSpectators },
		"How many may watch. It needs lockstep, or world.follow_delay_ms."),
	top("invited", userIDs, func(m *config.Match) *[]string { return &m.Invited },
		"The only users who may play; an empty list admits anyone. Never published."),
	top("seats", seatList, func(m *config.Match) *[]config.Seat { return &m.Seats },
		"The players, as {user_id, team, data}. Entry n is slot n, and the match waits for them all. Never published."),
	top("teams", whole(0, maxLockstepPlayers), func(m *config.Match) *int { return &m.Teams },
		"How many teams of one size the queue forms; 0 is none."),
	top("private", boolean, func(m *config.Match) *bool { return &m.Private },
		"In a match with invited or seats, only those users may watch."),
	top("lobby_timeout_sec", whole(0, maxWaitSec), func(m *config.Match) *int { return &m.LobbyTimeoutSec },
		"A match that has not started by then is cancelled; 0 is never."),
	top("seed", secretSeed, func(m *config.Match) **uint32 { return &m.Seed },
		"A fixed seed for the shared generators. Never published."),
	top("durable", boolean, func(m *config.Match) *bool { return &m.Durable },
		"Store each turn before sending it, and a world every second, so that the match can be resumed after a crash."),
	top("zone", freeName, func(m *config.Match) *string { return &m.Zone },
		"A name that one match has at a time, on all nodes; empty for none. If durable, it sleeps when it is empty."),
	top("characters", boolean, func(m *config.Match) *bool { return &m.Characters },
		"In a durable zone, a player's declared state is their character, which they carry from zone to zone."),
	top("expire_sec", whole(0, maxExpirySec), func(m *config.Match) *int { return &m.ExpireSec },
		"A durable zone that has slept for so long is deleted, after a last call to its rules; 0 is never."),
	top("empty_timeout_sec", whole(1, maxWaitSec), func(m *config.Match) *int { return &m.EmptyTimeoutSec },
		"How long a match without players lives, counted from its creation or from the last leave."),
	senderRate(),
	nullable(top("tags", tagPatch, func(m *config.Match) *map[string]string { return &m.Tags },
		"Your own strings, published unchanged for label queries.")),
	top("game", freeName, func(m *config.Match) *string { return &m.Game },
		"Which registered Go rules run the match; empty for none."),
	top("referee", freeName, func(m *config.Match) *string { return &m.Referee },
		"Which simulation judges the match; empty for the players' vote. Lockstep only."),
	top("version", versionName, func(m *config.Match) *string { return &m.Version },
		"Your game's version. Only a referee of the same version judges the match."),
	top("rating", freeName, func(m *config.Match) *string { return &m.Rating },
		"The ladder on which the match is rated, if the queue or server code made it. It needs a referee or rules."),
	top("leaderboard", boolean, func(m *config.Match) *bool { return &m.Leaderboard },
		"Copy the ratings to the Nakama leaderboard that has the ladder's name."),
	rematch(),
	top("rematch_of", freeName, func(m *config.Match) *string { return &m.RematchOf },
		"In a rematch, the key of the match that it follows. Douki sets it."),

	{name: "result", about: "How a lockstep match's result is decided.", schema: schema{"type": "object"},
		set: func(_ *config.Match, n node) error { return requireObject(n) },
		get: func(*config.Match) any { return true }},
	inResult("deadline_sec", whole(0, maxWaitSec), func(r *config.Result) *int { return &r.DeadlineSec },
		"This long after half of the voters have reported, a vote with no majority is disputed; 0 is never."),
	inResult("vote", boolean, func(r *config.Result) *bool { return &r.Vote },
		"In a match with rules, let the players' vote end it too."),
	periodInResult("absent_sec", 0, config.DefaultAbsentSec, func(r *config.Result) **int { return &r.AbsentSec },
		"How long a player who has left still counts as a voter. In a rated match they then forfeit."),
	periodInResult("referee_sec", 1, config.DefaultRefereeSec, func(r *config.Result) **int { return &r.RefereeSec },
		"How long a match waits for its referee's result once the players are done, or once any has reported while no referee is at work."),

	section("lockstep", defaultLockstep, func(m *config.Match) **config.Lockstep { return &m.Lockstep },
		"Relay every player's ops in numbered turns. Null is off."),
	inLockstep("mode", oneOf(config.Optimistic, config.Strict), func(l *config.Lockstep) *string { return &l.Mode },
		"Whether a turn goes out on the clock, or waits for every player's input."),
	inLockstep("lead_turns", turns, func(l *config.Lockstep) *int { return &l.LeadTurns },
		"The furthest ahead that an input is accepted."),
	inLockstep("late_turns", turns, func(l *config.Lockstep) *int { return &l.LateTurns },
		"Optimistic: the furthest behind that an input is accepted."),
	inLockstep("kick_turns", turns, func(l *config.Lockstep) *int { return &l.KickTurns },
		"Optimistic: inputs further behind than this count as lag."),
	inLockstep("kick_after_ms", whole(0, maxWaitMS), func(l *config.Lockstep) *int { return &l.KickAfterMS },
		"Optimistic: unbroken lag for this long removes a player."),
	inLockstep("stall_timeout_ms", whole(1, maxWaitMS), func(l *config.Lockstep) *int { return &l.StallTimeoutMS },
		"Strict: a player who holds up a turn for this long is removed."),
	inLockstep("spectator_delay_turns", whole(0, maxDelayTurns), func(l *config.Lockstep) *int { return &l.SpectatorDelayTurns },
		"How far spectators are kept behind the players."),
	inLockstep("snapshot_turns", turns, func(l *config.Lockstep) *int { return &l.SnapshotTurns },
		"How often clients vouch for a snapshot; 0 is never."),

	section("world", defaultWorld, func(m *config.Match) **config.World { return &m.World },
		"Keep entities on a grid, and tell each player of those nearby. Null is off."),
	inWorld("authority", oneOf("client", "server"), func(w *config.World) *string { return &w.Authority },
		"Who moves a player's entity: the client, with Move, or the server, from Steer."),
	inWorld("cell_size", whole[int32](1, math.MaxInt32), func(w *config.World) *int32 { return &w.CellSize },
		"The side of a cell. A player sees three cells by three."),
	inWorld("cell_margin", length, func(w *config.World) *int32 { return &w.CellMargin },
		"How far beyond its cell an entity may stray and still belong to it."),
	inWorld("bounds", rectangle, func(w *config.World) *[4]int32 { return &w.Bounds },
		"The map, edges included, as [min x, min y, max x, max y]. With world.map, the default is that map's size."),
	inWorld("spawns", points, func(w *config.World) *[][2]int32 { return &w.Spawns },
		"Starting points [x, y] on the map, dealt to slots in rotation; an empty list means those of world.map, or else random ones."),
	inWorld("max_speed", length, func(w *config.World) *int32 { return &w.MaxSpeed },
		"The top speed in units a second. 0 is unchecked, and needs client authority."),
	inWorld("hits", oneOf("off", "server", "attacker", "victim"), func(w *config.World) *string { return &w.Hits },
		"Whose word decides a hit."),
	inWorld("hit_range", length, func(w *config.World) *int32 { return &w.HitRange },
		"The greatest distance between attacker and victim."),
	inWorld("hit_radius", length, func(w *config.World) *int32 { return &w.HitRadius },
		"When the server decides: how close to the victim the aim must pass."),
	inWorld("rewind_ms", whole(0, maxRewindMS), func(w *config.World) *int { return &w.RewindMS },
		"The age of the oldest position that a hit is judged against. Unless it is set, each player gets only what their delay explains."),
	inWorld("fixed_rewind", boolean, func(w *config.World) *bool { return &w.FixedRewind },
		"Give every player the whole of rewind_ms. Setting rewind_ms does that too."),
	inWorld("map", freeName, func(w *config.World) *string { return &w.Map },
		"The map in DOUKI_MAPS whose walls the world has: its file's name, without the extension."),
	inWorld("player_radius", whole[int32](0, walls.MaxRadius), func(w *config.World) *int32 { return &w.PlayerRadius },
		"The radius of a player's body. At 0 it is the one that the game declares, or none."),
	inWorld("line_of_sight", boolean, func(w *config.World) *bool { return &w.LineOfSight },
		"Walls and closed doors hide what is behind them."),
	dimensions(),
	inWorld("eye_height", length, func(w *config.World) *int32 { return &w.EyeHeight },
		"How far above an entity's z its shots start, and those at it land."),
	inWorld("moves_per_tick", whole(0, maxMovesPerTick), func(w *config.World) *int { return &w.MovesPerTick },
		"The most moves that one viewer is sent in a tick; 0 is no limit."),
	inWorld("follow_delay_ms", optional(whole(0, maxFollowDelayMS)), func(w *config.World) **int { return &w.FollowDelayMS },
		"Lets spectators follow a player, this far behind. Unset, they see none of the world."),
	inWorld("record", boolean, func(w *config.World) *bool { return &w.Record },
		"Keep a recording of the world, for replays, kill-cams and clips."),
}

var (
	turns  = whole(0, maxWindowTurns)
	length = whole[int32](0, math.MaxInt32)
)

// What a section holds when it is turned on.
var (
	defaultLockstep = config.Lockstep{
		Mode: config.Optimistic, LeadTurns: 8, LateTurns: 5, KickTurns: 20, KickAfterMS: 3000, StallTimeoutMS: 10000, SnapshotTurns: 300,
	}
	defaultWorld = config.World{
		Authority: "client", CellSize: 1000, Bounds: [4]int32{-10000, -10000, 10000, 10000}, MaxSpeed: 500,
		Hits: "off", HitRange: 1000, HitRadius: 50, RewindMS: config.DefaultRewindMS,
	}
)

func top[T any](name string, f form[T], field func(*config.Match) *T, about string) setting {
	return setting{
		name: name, about: about, schema: f.schema,
		set: func(m *config.Match, n node) error { return f.read(n, field(m)) },
		get: func(m *config.Match) any { return *field(m) },
	}
}

func inLockstep[T any](name string, f form[T], field func(*config.Lockstep) *T, about string) setting {
	s := top(name, f, func(m *config.Match) *T { return field(m.Lockstep) }, about)
	s.section = "lockstep"
	return s
}

func inWorld[T any](name string, f form[T], field func(*config.World) *T, about string) setting {
	s := top(name, f, func(m *config.Match) *T { return field(m.World) }, about)
	s.section = "world"
	return s
}

func inResult[T any](name string, f form[T], field func(*config.Result) *T, about string) setting {
	s := top(name, f, func(m *config.Match) *T { return field(&m.Result) }, about)
	s.section = "result"
	return s
}

// periodInResult is for seconds whose default is not 0. That default is kept as nil, which stays out of the label.
func periodInResult(name string, least, usual int, field func(*config.Result) **int, about string) setting {
	seconds := whole(least, maxWaitSec)
	s := inResult(name, form[*int]{schema: seconds.schema, read: func(n node, into **int) error {
		*into = new(int)
		err := seconds.read(n, *into)
		if **into == usual {
			*into = nil
		}
		return err
	}}, field, about)
	s.get = func(m *config.Match) any { return *cmp.Or(*field(&m.Result), &usual) }
	return s
}

// withUsual keeps a default as 0, which stays out of the label.
func withUsual(f form[int], usual int) form[int] {
	return form[int]{schema: f.schema, read: func(n node, into *int) error {
		err := f.read(n, into)
		if *into == usual {
			*into = 0
		}
		return err
	}}
}

func dimensions() setting {
	s := inWorld("dimensions", withUsual(whole(2, 3), 2), func(w *config.World) *int { return &w.Dimensions },
		"With 3, entities also have a height and a facing.")
	s.get = func(m *config.Match) any { return cmp.Or(m.World.Dimensions, 2) }
	return s
}

// rematch keeps its default as nil, which stays out of the label.
func rematch() setting {
	s := top("rematch", form[*bool]{schema: boolean.schema, read: func(n node, into **bool) error {
		*into = new(bool)
		err := boolean.read(n, *into)
		if **into {
			*into = nil
		}
		return err
	}}, func(m *config.Match) **bool { return &m.Rematch }, "Let the players offer a rematch.")
	s.get = func(m *config.Match) any { return m.AllowsRematch() }
	return s
}

func senderRate() setting {
	s := top("sender_kb_per_sec", withUsual(whole(1, maxSenderKB), config.DefaultSenderKBPerSec), func(m *config.Match) *int { return &m.SenderKBPerSec },
		"How many KB of events, commands and hits' data one player may send in a second, and four times that at once.")
	s.get = func(m *config.Match) any { return m.SenderBytesPerSecond() >> 10 }
	return s
}

// optional is for a setting whose absence means something other than any value.
func optional[T any](f form[T]) form[*T] {
	return form[*T]{schema: f.schema, read: func(n node, into **T) error {
		*into = new(T)
		return f.read(n, *into)
	}}
}

func nullable(s setting) setting {
	s.takesNull = true
	return s
}

// section is the switch of a section, whose value is whether it is on. The settings inside have rows of their own.
func section[T any](name string, defaults T, field func(*config.Match) **T, about string) setting {
	s := nullable(top(name, switchOf(defaults), field, about))
	s.get = func(m *config.Match) any { return *field(m) != nil }
	return s
}
