package game

import "github.com/douki/douki/sync/world"

type (
	// Body is the room that an entity takes up.
	Body = world.Body
	// Object is something that is drawn on the match's map.
	Object = world.Object
)

// ArrivalListener is for rules that hear of walks that end well.
type ArrivalListener interface {
	// Arrived is called when an entity has come to the goal of its GoTo, or has caught up with the target of its Chase.
	Arrived(m *Match, walker Entity)
}

// UnreachableListener is for rules that hear of walks that do not.
type UnreachableListener interface {
	// Unreachable is called when an entity has come as near to its goal as the walls allow, has been held up for ten seconds, or has lost its target.
	Unreachable(m *Match, walker Entity)
}

// AreaEntryListener is for rules that hear of entities entering the map's areas.
type AreaEntryListener interface {
	// EnteredArea is called on the tick in which an entity's centre has come into an area, or passed through it.
	EnteredArea(m *Match, e Entity, area Object)
}

// AreaExitListener is for rules that hear of entities leaving them.
type AreaExitListener interface {
	// LeftArea is called once after each EnteredArea, also for an entity that has left the world.
	LeftArea(m *Match, e Entity, area Object)
}

// TouchListener is for rules that hear of entities touching.
type TouchListener interface {
	// Touched is called when two entities begin to touch, with the lower id first, and not again until they have parted.
	// Each is a player or has a radius, and at least one has a radius. Both are still in the world.
	Touched(m *Match, a, b Entity)
}

// FireJudge is for rules that hear of every shot, so as to count bullets.
type FireJudge interface {
	// AllowFire is asked about each claim, hit or miss, before AllowShot. On false the Verdict has the reason "vetoed".
	AllowFire(m *Match, shot Shot) bool
}
