package rules

import (
	"fmt"

	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// WorldRules gives the hooks for world.New. It sets only those that the game has, so that
// the world spends nothing on the others. Rules that have ended the match allow nothing more.
func (r *Runner) WorldRules() *world.Rules {
	hooks, m := &world.Rules{}, &r.match
	if judge, ok := r.rules.(game.MoveJudge); ok {
		hooks.AllowMove = func(mover game.Entity, to game.Point) bool {
			defer r.trace.leave(r.trace.enter(AllowMove))
			return r.running && judge.AllowMove(m, mover, to)
		}
	}
	if judge, ok := r.rules.(game.PoseJudge); ok {
		hooks.AllowPose = func(mover game.Entity, to game.Pose) bool {
			defer r.trace.leave(r.trace.enter(AllowPose))
			return r.running && judge.AllowPose(m, mover, to)
		}
	}
	if r.Has(AllowEvent) {
		hooks.AllowEvent = func(sender game.Entity, data []byte) bool {
			return r.veto(&Call{Hook: AllowEvent, Entity: sender, Data: data})
		}
	}
	if r.Has(AllowState) {
		hooks.AllowState = func(owner game.Entity, state []byte) bool {
			return r.veto(&Call{Hook: AllowState, Entity: owner, Data: state})
		}
	}
	if r.Has(AllowShot) {
		hooks.JudgeShot = r.judgeShot
	}
	if r.Has(Hit) {
		hooks.Hit = func(attacker, victim game.Entity) {
			if r.running {
				r.tell(&Call{Hook: Hit, Entity: attacker, Other: victim})
			}
		}
	}
	if r.Has(Sight) {
		hooks.Sight = func(viewer wire.Slot, other wire.EntityID, sees bool) {
			if r.running {
				r.tell(&Call{Hook: Sight, Player: game.Player{Slot: viewer}, Other: game.Entity{ID: other}, Sees: sees})
			}
		}
	}
	if r.Has(Migrate) {
		hooks.Migrate = r.migrate
	}
	return hooks
}

// migrate turns a panic into an error, or one bad character would stop its zone at each join.
func (r *Runner) migrate(old game.Stored) (now declared.Message, err error) {
	defer r.trace.leave(r.trace.enter(Migrate))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	return r.rules.(game.Migrator).Migrate(old)
}

func (r *Runner) judgeShot(shot game.Shot, claim world.Claim) {
	call := &Call{Hook: AllowShot, Shot: shot}
	if r.remote == nil || !r.running {
		claim.Settle(r.veto(call))
		return
	}
	r.remote.add(call, func(a Answer) {
		r.apply(a)
		claim.Settle(a.Allows)
	})
}
