package rules

import (
	"reflect"
	"sync/atomic"
	"time"

	"github.com/douki/douki/game"
)

// Hook is one of the methods that package game lists.
type Hook int32

// The hooks, each named as its method is.
const (
	Start Hook = iota + 1
	Joined
	Left
	Tick
	Sight
	Hit
	Arrived
	Unreachable
	EnteredArea
	LeftArea
	Touched
	AllowMove
	AllowPose
	AllowFire
	AllowShot
	AllowEvent
	AllowState
	CheckOp
	Command
	Posted
	Stopped
	Mailed
	Charged
	Refused
	Returned
	Expired
	Admit
	NewCharacter
	Schema
	Migrate
	Save
	Load

	// afterWork is no method: it is the function that a piece of work returned.
	afterWork
)

// methods is each hook's name and signature, as package game declares them.
var methods = func() (methods [afterWork + 1]reflect.Method) {
	for hook, declaredBy := range map[Hook]reflect.Type{
		Start: reflect.TypeFor[game.Rules](), Joined: reflect.TypeFor[game.JoinListener](), Left: reflect.TypeFor[game.LeaveListener](),
		Tick: reflect.TypeFor[game.Ticker](), Sight: reflect.TypeFor[game.SightListener](), Hit: reflect.TypeFor[game.HitListener](),
		AllowMove: reflect.TypeFor[game.MoveJudge](), AllowPose: reflect.TypeFor[game.PoseJudge](), AllowShot: reflect.TypeFor[game.ShotJudge](),
		AllowEvent: reflect.TypeFor[game.EventJudge](), AllowState: reflect.TypeFor[game.StateJudge](), CheckOp: reflect.TypeFor[game.OpJudge](),
		Command: reflect.TypeFor[game.CommandHandler](), Posted: reflect.TypeFor[game.PostListener](), Stopped: reflect.TypeFor[game.StopListener](),
		Arrived: reflect.TypeFor[game.ArrivalListener](), Unreachable: reflect.TypeFor[game.UnreachableListener](), Touched: reflect.TypeFor[game.TouchListener](),
		EnteredArea: reflect.TypeFor[game.AreaEntryListener](), LeftArea: reflect.TypeFor[game.AreaExitListener](), AllowFire: reflect.TypeFor[game.FireJudge](),
		Mailed: reflect.TypeFor[game.MailListener](), Charged: reflect.TypeFor[game.ChargeListener](), Refused: reflect.TypeFor[game.RefusalListener](),
		Returned: reflect.TypeFor[game.ReturnListener](), Expired: reflect.TypeFor[game.ExpiryListener](),
		Admit: reflect.TypeFor[game.Admitter](), NewCharacter: reflect.TypeFor[game.CharacterKeeper](),
		Schema: reflect.TypeFor[game.Declarer](), Migrate: reflect.TypeFor[game.Migrator](),
	} {
		methods[hook] = declaredBy.Method(0)
	}
	methods[Save], _ = reflect.TypeFor[game.Saver]().MethodByName("Save")
	methods[Load], _ = reflect.TypeFor[game.Saver]().MethodByName("Load")
	methods[afterWork].Name = "Go"
	return methods
}()

// String is the method's name.
func (h Hook) String() string { return methods[h].Name }

// Hooks is a set of them.
type Hooks uint64

// Of makes a set.
func Of(hooks ...Hook) (set Hooks) {
	for _, hook := range hooks {
		set |= 1 << hook
	}
	return set
}

// Has reports whether a hook is in the set.
func (s Hooks) Has(hook Hook) bool { return s&(1<<hook) != 0 }

// Trace tells any goroutine which hook is running, so that a slow one can be named.
type Trace struct {
	current atomic.Int32
	// Stopwatch is for the match's own goroutine.
	Stopwatch Stopwatch
}

// Stopwatch adds up the time that hooks take, while it has a clock.
type Stopwatch struct {
	Now   func() time.Time
	Spent time.Duration
	began time.Time
}

// Method is the name of the innermost one, or "".
func (t *Trace) Method() string { return Hook(t.current.Load()).String() }

func (t *Trace) enter(hook Hook) (outer Hook) {
	outer = Hook(t.current.Swap(int32(hook)))
	if w := &t.Stopwatch; w.Now != nil && outer == 0 {
		w.began = w.Now()
	}
	return outer
}

func (t *Trace) leave(outer Hook) {
	t.current.Store(int32(outer))
	if w := &t.Stopwatch; w.Now != nil && outer == 0 {
		w.Spent += w.Now().Sub(w.began)
	}
}
