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
	if r.Has(AllowFire) || r.Has(AllowShot) {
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
	r.addSenses(hooks)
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

func (r *Runner) addSenses(hooks *world.Rules) {
	tell := func(c Call) {
		if r.running {
			r.tell(&c)
		}
	}
	hooks.Arrived = func(e game.Entity) { tell(Call{Hook: Arrived, Entity: e}) }
	hooks.Unreachable = func(e game.Entity) { tell(Call{Hook: Unreachable, Entity: e}) }
	if r.Has(EnteredArea) || r.Has(LeftArea) {
		hooks.EnteredArea = func(e game.Entity, area game.Object) { tell(Call{Hook: EnteredArea, Entity: e, Area: area}) }
		hooks.LeftArea = func(e game.Entity, area game.Object) { tell(Call{Hook: LeftArea, Entity: e, Area: area}) }
	}
	if r.Has(Touched) {
		hooks.Touched = func(a, b game.Entity) { tell(Call{Hook: Touched, Entity: a, Other: b}) }
	}
}

// judgeShot keeps misses from AllowShot, which may deal damage.
func (r *Runner) judgeShot(shot game.Shot, claim world.Claim) {
	r.judge(AllowFire, shot, func(fired bool) {
		if fired && shot.Miss == "" {
			r.judge(AllowShot, shot, claim.Settle)
		} else {
			claim.Settle(fired)
		}
	})
}

func (r *Runner) judge(hook Hook, shot game.Shot, then func(allowed bool)) {
	switch call := (&Call{Hook: hook, Shot: shot}); {
	case !r.Has(hook):
		then(true)
	case r.remote == nil || !r.running:
		then(r.veto(call))
	default:
		r.remote.add(call, func(a Answer) { then(a.Allows) })
	}
}

// Mirror names the match's world, before any other call.
func (r *Remote) Mirror(w *world.World) {
	if r != nil {
		r.mirror.world = w.Mirror()
	}
}

// Backstage makes a world for a match that has none. It holds only the declared state of the match and its players, and no client hears of it.
func (r *Remote) Backstage() *world.World {
	runner, hooks := r.runner, new(world.Rules)
	if runner.Has(Migrate) {
		hooks.Migrate = runner.migrate
	}
	w := world.New(world.Config{TickRate: runner.match.TickRate, CellSize: 1, Spawns: [][2]int32{{}}, Schema: runner.schema}, nowhere{}, hooks)
	r.mirror.world, r.effects.isBackstage = w.Mirror(), true
	return w
}

type nowhere struct{}

func (nowhere) Send(wire.Op, []wire.Slot, wire.Payload) {}
