// Package game is what a studio implements to add its own rules to a match. Register them with
// match.WithGame, and test them without a server with package gametest.
//
// Each match has its own Rules value, whose methods are called one at a time. They need no
// locks, and must neither block nor use the Match from a goroutine of their own.
// A panic in one ends that match alone, or sends a durable zone back to its last save.
package game

import "github.com/douki/douki/wire"

// Rules is the one method that every game has. It may add any of the other interfaces here.
// A method that has the name of one of theirs and another signature, or is one of them misspelt, is refused when the rules are registered.
type Rules interface {
	// Start is called first, when the match leaves its lobby, and before Joined for those in it.
	Start(m *Match)
}

// Ticker is for rules that act on every tick.
type Ticker interface {
	// Tick is called at the match's tick rate, before steered entities move and views are sent.
	Tick(m *Match)
}

// JoinListener is for rules that hear of players coming.
type JoinListener interface {
	// Joined is called when a player enters the running match, the first time or after Left.
	// Their entity is in the world by then.
	Joined(m *Match, player Player)
}

// LeaveListener is for rules that hear of players going.
type LeaveListener interface {
	// Left is called when a player goes, just before their entity does. They may come back, to the
	// same slot and entity.
	Left(m *Match, player Player)
}

// SightListener is for rules that hear of entities entering and leaving players' sight.
type SightListener interface {
	// Sight is called on the tick after a player began or ceased to see another entity. The calls
	// for one pair alternate, and either of the two may have gone by then.
	Sight(m *Match, viewer wire.Slot, other wire.EntityID, sees bool)
}

// HitListener is for rules that hear of hits.
type HitListener interface {
	// Hit is called once for each claim that stands.
	Hit(m *Match, attacker, victim Entity)
}

// MoveJudge is for rules that veto moves.
type MoveJudge interface {
	// AllowMove is asked about each Move that passed the bounds and speed checks, and each step of
	// a steered entity. On false the entity stays where it is, and a Move gets a Correction.
	AllowMove(m *Match, mover Entity, to Point) bool
}

// ShotJudge is for rules that veto hits.
type ShotJudge interface {
	// AllowShot has the last word on a claim that passed the match's hit rule, so it can also deal the damage. On false the Verdict has the reason "vetoed".
	AllowShot(m *Match, shot Shot) bool
}

// PoseJudge is for rules that veto heights and facings, under client authority.
type PoseJudge interface {
	// AllowPose is asked about each Move that changes either, before AllowMove. On false the Move gets a Correction.
	AllowPose(m *Match, mover Entity, to Pose) bool
}

// StateJudge is for rules that let players set their entity's state. Without it, each SetState is refused.
type StateJudge interface {
	// AllowState is given the bytes that the player sent, which it must not change. On false they get the refusal not_allowed.
	AllowState(m *Match, owner Entity, state []byte) bool
}

// CommandHandler is for rules that take private commands in plain bytes, such as "equip the sword".
// A command of game.proto goes to the method of its own name instead, such as
//
//	func (r *rules) Attack(m *game.Match, player game.Player, swing *generated.Swing) (*generated.Wound, error)
type CommandHandler interface {
	// Command gives a reply of up to 32 KB for this player alone, or an error whose text they are shown. It may keep the data.
	Command(m *Match, player Player, data []byte) (reply []byte, err error)
}

// EventJudge is for rules that hear of players' events, and may veto them.
type EventJudge interface {
	// AllowEvent is asked about each event, whose bytes it may keep but not change. On false the
	// event reaches nobody, and its sender gets the refusal not_allowed.
	AllowEvent(m *Match, sender Entity, data []byte) bool
}

// OpJudge is for rules that veto lockstep ops.
type OpJudge interface {
	// CheckOp is asked about each op of an input, whose bytes it must neither keep nor change.
	// An error refuses the whole input, and its text goes to the sender.
	CheckOp(m *Match, slot wire.Slot, op []byte) error
}
