package rules

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// commandMethod is the method of rules in Go that takes one declared command.
type commandMethod struct {
	call    reflect.Value // It takes the receiver first.
	request reflect.Type
}

// isCommand reports whether a method is meant for a declared command. One that has a hook's name and signature is that hook.
func isCommand(method reflect.Method, declaration *declared.Schema) bool {
	isHook := slices.ContainsFunc(methods[:], func(hook reflect.Method) bool { return hook.Name == method.Name && hook.Type == signatureOf(method) })
	return declaration != nil && !isHook && slices.ContainsFunc(declaration.Commands, func(c *schema.Command) bool { return names(method, c) })
}

// names lets use_item be UseItem.
func names(method reflect.Method, c *schema.Command) bool {
	return strings.EqualFold(method.Name, strings.ReplaceAll(c.Name, "_", ""))
}

func findCommands(t reflect.Type, declaration *declared.Schema) (map[string]commandMethod, error) {
	if declaration == nil {
		return nil, nil
	}
	found, all := map[string]commandMethod{}, slices.Collect(t.Methods())
	var faults []error
	for _, c := range declaration.Commands {
		i := slices.IndexFunc(all, func(method reflect.Method) bool { return names(method, c) && takes(method.Type, c) })
		if i < 0 {
			faults = append(faults, fmt.Errorf("the command %s needs an exported method of that name, which is a func(*game.Match, game.Player, *%s) (*%s, error)",
				c.Name, c.Request.Desc.Name(), c.Reply.Desc.Name()))
			continue
		}
		found[c.Name] = commandMethod{all[i].Func, all[i].Type.In(3).Elem()}
	}
	return found, errors.Join(faults...)
}

func takes(method reflect.Type, c *schema.Command) bool {
	return method.NumIn() == 4 && method.In(1) == reflect.TypeFor[*game.Match]() && method.In(2) == reflect.TypeFor[game.Player]() &&
		method.NumOut() == 2 && method.Out(1) == reflect.TypeFor[error]() && declares(method.In(3), c.Request) && declares(method.Out(0), c.Reply)
}

func declares(t reflect.Type, want *declared.Type) bool {
	message, isMessage := reflect.Zero(t).Interface().(declared.Message)
	return isMessage && t.Kind() == reflect.Pointer && message.Declaration() == want
}

// canHoldState reports whether a value of a type can lead to a declared state that the world has lent.
func canHoldState(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || t == reflect.TypeFor[game.Match]() || t == reflect.TypeFor[game.World]() {
		return false
	}
	seen[t] = true
	switch message := reflect.TypeFor[declared.Message](); t.Kind() {
	case reflect.Interface:
		return message.Implements(t)
	case reflect.Map:
		return canHoldState(t.Key(), seen) || canHoldState(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return canHoldState(t.Elem(), seen)
	case reflect.Struct:
		return reflect.PointerTo(t).Implements(message) ||
			slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return canHoldState(f.Type, seen) })
	}
	return false
}

// Commands is the rules as those who give them commands see them.
type Commands struct{ runner *Runner }

// Commands are the rules'.
func (r *Runner) Commands() Commands { return Commands{r} }

// Check says why a player's command cannot be put to the rules. The name is "" for plain bytes.
func (cs Commands) Check(slot wire.Slot, name string) *wire.Refusal {
	r := cs.runner
	if _, found := r.find(slot); !found || !r.running || name == "" && !r.Has(Command) {
		return wire.Refuse(wire.NotAllowed, "this match has no rules that take such commands")
	}
	return nil
}

// Run puts one that Check allows to the rules, and gives their answer at once or with their next ones.
func (cs Commands) Run(slot wire.Slot, name string, data []byte, answer func(reply []byte, err error)) {
	r := cs.runner
	i, _ := r.find(slot)
	call := &Call{Hook: Command, Player: r.match.Players[i], Name: name, Data: data}
	if r.remote == nil {
		if r.links != nil {
			r.links.ActFor(slot)
			defer r.links.ActFor(0)
		}
		var a Answer
		err := cs.atomically(func() error {
			a = r.perform(call)
			return a.Err
		})
		answer(a.Reply, err)
		return
	}
	r.remote.add(call, func(a Answer) { answer(a.Reply, a.Err) })
}

// Undoer holds something besides the world that a failed call must not leave behind.
type Undoer interface {
	// Mark comes before the call, and Undo after it if it has failed.
	Mark()
	Undo()
}

// Enlist adds one.
func (cs Commands) Enlist(u Undoer) { cs.runner.undoers = append(cs.runner.undoers, u) }

// atomically undoes a failed call's effects, and what it has done to a world whose state is declared.
func (cs Commands) atomically(call func() error) (err error) {
	r := cs.runner
	for _, u := range r.undoers {
		u.Mark()
	}
	running, ended, result, places, work := r.running, r.ended, r.result, r.places, len(r.Work.unstarted)
	random := *cmp.Or(r.match.Rand, new(rng.Stream))
	switch {
	case r.schema == nil || r.match.World == nil:
		err = call()
	case r.keepsStates:
		err = r.links.Thoroughly(call)
	default:
		err = r.match.World.Atomically(call)
	}
	if err != nil && r.schema != nil {
		r.running, r.ended, r.result, r.places = running, ended, result, places
		if r.Work.cancelFrom(work); r.match.Rand != nil {
			*r.match.Rand = random
		}
	}
	if err != nil {
		for _, u := range r.undoers {
			u.Undo()
		}
	}
	return err
}

// ErrGone is for a message whose player, or whose match, has gone before the rules could take it.
var ErrGone = errors.New("its addressee is no longer here")

// Player gives the one in a slot, if the rules know them to be in the match.
func (cs Commands) Player(slot wire.Slot) (game.Player, bool) {
	if i, found := cs.runner.find(slot); found {
		return cs.runner.match.Players[i], true
	}
	return game.Player{}, false
}

// Deliver puts a message from outside the match to a hook that the rules have. Like a command, it is undone if it fails.
func (cs Commands) Deliver(call *Call, answer func(error)) {
	r := cs.runner
	switch _, found := r.find(call.Player.Slot); {
	case !r.running || !found && call.Player.Slot != 0:
		answer(ErrGone)
	case r.remote == nil:
		answer(cs.atomically(func() (err error) {
			if r.schema != nil && r.match.World != nil {
				defer recoverInto(&err)
			}
			return r.perform(call).Err
		}))
	default:
		r.remote.add(call, func(a Answer) { answer(a.Err) })
	}
}

// recoverInto is for a call that is undone, where a value that the rules did not expect need not cost everyone the match.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
	}
}

func (cs Commands) perform(c *Call) (_ []byte, err error) {
	r := cs.runner
	if c.Name == "" {
		return r.rules.(game.CommandHandler).Command(&r.match, c.Player, c.Data)
	}
	defer recoverInto(&err)
	method := r.commands[c.Name]
	request := reflect.New(method.request)
	if err := request.Interface().(declared.Message).Decode(c.Data); err != nil {
		return nil, err
	}
	out := method.call.Call([]reflect.Value{reflect.ValueOf(r.rules), reflect.ValueOf(&r.match), reflect.ValueOf(c.Player), request})
	if err, _ := out[1].Interface().(error); err != nil || out[0].IsNil() {
		return nil, err
	}
	return out[0].Interface().(declared.Message).Append(nil), nil
}

// AreTaken reports whether the rules have started, and have not stopped.
func (cs Commands) AreTaken() bool { return cs.runner.running }
