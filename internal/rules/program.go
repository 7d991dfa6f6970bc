package rules

import (
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire/worker"
)

// Program is one version of rules that run in workers. It has the hooks that need no match. The others go through a [Remote].
type Program interface {
	game.Rules
	game.Declarer
	game.Admitter
	game.Migrator
	Hooks() []worker.Hook
	// Work has a worker do a piece of slow work, and has the loop call done with what came of it.
	Work(name string, data []byte, done func(data []byte, err error)) game.Work
}

// remoteHooks are those that a Program can have. AllowMove, AllowPose and CheckOp cannot wait for a tick.
var remoteHooks = [afterWork]worker.Hook{
	Start: worker.Hook_HOOK_START, Joined: worker.Hook_HOOK_JOINED, Left: worker.Hook_HOOK_LEFT, Tick: worker.Hook_HOOK_TICK,
	Sight: worker.Hook_HOOK_SIGHT, Hit: worker.Hook_HOOK_HIT, Arrived: worker.Hook_HOOK_ARRIVED, Unreachable: worker.Hook_HOOK_UNREACHABLE,
	EnteredArea: worker.Hook_HOOK_ENTERED_AREA, LeftArea: worker.Hook_HOOK_LEFT_AREA, Touched: worker.Hook_HOOK_TOUCHED,
	AllowFire: worker.Hook_HOOK_ALLOW_FIRE, AllowShot: worker.Hook_HOOK_ALLOW_SHOT, AllowEvent: worker.Hook_HOOK_ALLOW_EVENT,
	AllowState: worker.Hook_HOOK_ALLOW_STATE, Command: worker.Hook_HOOK_COMMAND, Posted: worker.Hook_HOOK_POSTED, Stopped: worker.Hook_HOOK_STOPPED,
	Mailed: worker.Hook_HOOK_MAILED, Charged: worker.Hook_HOOK_CHARGED, Refused: worker.Hook_HOOK_REFUSED, Returned: worker.Hook_HOOK_RETURNED,
	Expired: worker.Hook_HOOK_EXPIRED, Admit: worker.Hook_HOOK_ADMIT, Migrate: worker.Hook_HOOK_MIGRATE,
}

func isProgram(rules game.Rules) bool {
	_, is := rules.(Program)
	return is
}

func hooksOf(p Program) Hooks {
	set := Of(Schema)
	for _, has := range p.Hooks() {
		for hook, remote := range remoteHooks {
			if remote == has && has != 0 {
				set |= Of(Hook(hook))
			}
		}
	}
	return set
}

// Migrates reports whether a Program has that hook.
func Migrates(p Program) bool { return hooksOf(p).Has(Migrate) }

// CharacterFor gives a stored character as a Program's Admit takes it. A worker decodes it as today's message, so it is migrated first.
func CharacterFor(p Program, character []byte) ([]byte, error) {
	hooks := new(world.Rules)
	if Migrates(p) {
		hooks.Migrate = p.Migrate
	}
	return world.UpgradeCharacter(p.Schema().Kind(0), character, hooks)
}

// Replace hands the match to another version of its rules, while no exchange is flying. It fails, and changes nothing,
// if they cannot read its state as it is.
func (r *Remote) Replace(next Program) error {
	runner := r.runner
	rules, hooks := runner.rules, runner.hooks
	runner.rules, runner.hooks = next, hooksOf(next)
	if err := r.mirror.world.Redeclare(next.Schema(), runner.WorldRules()); err != nil {
		runner.rules, runner.hooks = rules, hooks
		return err
	}
	r.program, runner.schema = next, next.Schema()
	r.health.failedTicks, r.health.onTrial, r.health.hasStarted, r.health.hasTicked = 0, false, false, false
	clear(r.stuck)
	r.Reset()
	return nil
}

// Encoded is a declared message for which there is no generated code.
type Encoded struct {
	Type *declared.Type
	Data []byte
}

// Declaration gives the Type.
func (e *Encoded) Declaration() *declared.Type { return e.Type }

// Append adds the Data.
func (e *Encoded) Append(to []byte) []byte { return append(to, e.Data...) }

// Decode checks the bytes, and keeps their canonical form.
func (e *Encoded) Decode(data []byte) (err error) {
	e.Data, err = e.Type.Restore(data)
	return err
}
