package rules

import "github.com/douki/douki/game"

// Call is one call of a hook, as data. Rules in Go are given it at once, and remote rules with their next exchange.
type Call struct {
	Hook Hook
	// Player is for Joined, Left, Command, Mailed, Charged, Refused and Returned. Sight has only the viewer's Slot.
	Player game.Player
	// Entity is the attacker, the sender, the owner or the mover, and Other the victim or the one touched. Sight has only the Other's ID.
	Entity, Other game.Entity
	Sees          bool
	Area          game.Object
	Shot          game.Shot
	Stop          game.Stop
	Mail          game.Mail
	Payment       game.Payment
	Return        game.Return
	// Name is that of a declared command.
	Name string
	// Data is the event, the state or the command.
	Data []byte
}

// Answer is what came of a Call.
type Answer struct {
	Allows bool
	Reply  []byte
	Err    error
}

// perform puts a call to rules in Go, which must have its hook.
func (r *Runner) perform(c *Call) (a Answer) {
	defer r.trace.leave(r.trace.enter(c.Hook))
	switch m := &r.match; c.Hook {
	case Start:
		r.rules.Start(m)
	case Joined:
		r.rules.(game.JoinListener).Joined(m, c.Player)
	case Left:
		r.rules.(game.LeaveListener).Left(m, c.Player)
	case Tick:
		r.rules.(game.Ticker).Tick(m)
	case Sight:
		r.rules.(game.SightListener).Sight(m, c.Player.Slot, c.Other.ID, c.Sees)
	case Hit:
		r.rules.(game.HitListener).Hit(m, c.Entity, c.Other)
	case Arrived:
		r.rules.(game.ArrivalListener).Arrived(m, c.Entity)
	case Unreachable:
		r.rules.(game.UnreachableListener).Unreachable(m, c.Entity)
	case EnteredArea:
		r.rules.(game.AreaEntryListener).EnteredArea(m, c.Entity, c.Area)
	case LeftArea:
		r.rules.(game.AreaExitListener).LeftArea(m, c.Entity, c.Area)
	case Touched:
		r.rules.(game.TouchListener).Touched(m, c.Entity, c.Other)
	case AllowFire:
		a.Allows = r.rules.(game.FireJudge).AllowFire(m, c.Shot)
	case Stopped:
		r.rules.(game.StopListener).Stopped(m, c.Stop)
	case AllowShot:
		a.Allows = r.rules.(game.ShotJudge).AllowShot(m, c.Shot)
	case AllowEvent:
		a.Allows = r.rules.(game.EventJudge).AllowEvent(m, c.Entity, c.Data)
	case AllowState:
		a.Allows = r.rules.(game.StateJudge).AllowState(m, c.Entity, c.Data)
	case Mailed:
		a.Err = r.rules.(game.MailListener).Mailed(m, c.Player, c.Mail)
	case Charged:
		a.Err = r.rules.(game.ChargeListener).Charged(m, c.Player, c.Payment)
	case Refused:
		a.Err = r.rules.(game.RefusalListener).Refused(m, c.Player, c.Payment)
	case Returned:
		r.rules.(game.ReturnListener).Returned(m, c.Player, c.Return)
	case Expired:
		r.rules.(game.ExpiryListener).Expired(m)
	case Command:
		a.Reply, a.Err = r.Commands().perform(c)
	}
	return a
}

// tell is for a hook that has no answer.
func (r *Runner) tell(c *Call) {
	switch {
	case !r.hooks.Has(c.Hook):
	case r.remote != nil:
		r.remote.add(c, nil)
	default:
		r.perform(c)
	}
}
