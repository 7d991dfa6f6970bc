package rules

import (
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// WorldRules gives the hooks for world.New. It sets only those that the game implements, so that
// the world spends nothing on the others. Rules that have ended the match allow nothing more.
func (r *Runner) WorldRules() *world.Rules {
	hooks, m := &world.Rules{}, &r.match
	if judge, ok := r.rules.(game.MoveJudge); ok {
		hooks.AllowMove = func(mover game.Entity, to game.Point) bool {
			defer r.trace.leave(r.trace.enter(inAllowMove))
			return r.running && judge.AllowMove(m, mover, to)
		}
	}
	if judge, ok := r.rules.(game.HitJudge); ok {
		hooks.AllowHit = func(attacker, victim game.Entity) bool {
			defer r.trace.leave(r.trace.enter(inAllowHit))
			return r.running && judge.AllowHit(m, attacker, victim)
		}
	}
	if judge, ok := r.rules.(game.EventJudge); ok {
		hooks.AllowEvent = func(sender game.Entity, data []byte) bool {
			defer r.trace.leave(r.trace.enter(inAllowEvent))
			return r.running && judge.AllowEvent(m, sender, data)
		}
	}
	if judge, ok := r.rules.(game.ShotJudge); ok {
		hooks.AllowShot = func(shot game.Shot) bool {
			defer r.trace.leave(r.trace.enter(inAllowShot))
			return r.running && judge.AllowShot(m, shot)
		}
	}
	if judge, ok := r.rules.(game.StateJudge); ok {
		hooks.AllowState = func(owner game.Entity, state []byte) bool {
			defer r.trace.leave(r.trace.enter(inAllowState))
			return r.running && judge.AllowState(m, owner, state)
		}
	}
	if judge, ok := r.rules.(game.PoseJudge); ok {
		hooks.AllowPose = func(mover game.Entity, to game.Pose) bool {
			defer r.trace.leave(r.trace.enter(inAllowPose))
			return r.running && judge.AllowPose(m, mover, to)
		}
	}
	if listener, ok := r.rules.(game.HitListener); ok {
		hooks.Hit = func(attacker, victim game.Entity) {
			if r.running {
				defer r.trace.leave(r.trace.enter(inHit))
				listener.Hit(m, attacker, victim)
			}
		}
	}
	if listener, ok := r.rules.(game.SightListener); ok {
		hooks.Sight = func(viewer wire.Slot, other wire.EntityID, sees bool) {
			if r.running {
				defer r.trace.leave(r.trace.enter(inSight))
				listener.Sight(m, viewer, other, sees)
			}
		}
	}
	return hooks
}
