package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/sync/declared"
)

// kind is what reflection has found out about one type of rules.
type kind struct {
	hooks    Hooks
	commands map[string]commandMethod
	// keepsStates is set if the rules' own fields can hold declared states from one call to the next.
	keepsStates bool
	// fault is why the rules cannot run.
	fault error
}

// kinds holds a *kind for each kindKey that has been looked at.
var kinds sync.Map

type kindKey struct {
	reflect.Type
	schema *declared.Schema
}

func kindOf(rules game.Rules) *kind {
	if program, ok := rules.(Program); ok {
		return &kind{hooks: hooksOf(program)}
	}
	key := kindKey{Type: reflect.TypeOf(rules)}
	if declarer, ok := rules.(game.Declarer); ok {
		key.schema = declarer.Schema()
	}
	known, found := kinds.Load(key)
	if !found {
		hooks, badHook := findHooks(key.Type, key.schema)
		commands, badCommand := findCommands(key.Type, key.schema)
		k := &kind{hooks: hooks, commands: commands, keepsStates: canHoldState(key.Type, map[reflect.Type]bool{})}
		if fault := errors.Join(badHook, badCommand); fault != nil {
			k.fault = fmt.Errorf("%v: %w", key.Type, fault)
		}
		known, _ = kinds.LoadOrStore(key, k)
	}
	return known.(*kind)
}

// Check refuses rules that have a hook which would never be called.
func Check(rules game.Rules) error { return kindOf(rules).fault }

// CheckStored is Check for the rules of a match that is being resumed.
func CheckStored(rules game.Rules, c config.Match) error {
	switch hooks := kindOf(rules).hooks; {
	case Check(rules) != nil:
	case KeepCharacters(rules, c) && !c.IsLastingZone():
		return fmt.Errorf("%T keeps characters, so it needs a zone and durable", rules)
	case c.Characters && hooks.Has(Schema) == hooks.Has(NewCharacter):
		return fmt.Errorf("the setting characters needs rules with either Schema or NewCharacter, and %T has both or neither", rules)
	}
	return Check(rules)
}

// CheckNew is for those of a new match. It also refuses a config under which they would lose their state.
func CheckNew(rules game.Rules, c config.Match) error {
	if err := CheckStored(rules, c); err != nil {
		return err
	}
	// Rules with no fields have nothing to lose, if they only veto ops or their state is declared.
	value, hooks := reflect.Indirect(reflect.ValueOf(rules)), kindOf(rules).hooks
	hasFields := !isProgram(rules) && value.IsValid() && value.Type().Size() > 0
	switch {
	case !c.Durable || hooks.Has(Save):
	case hasFields && hooks.Has(Schema) && c.World != nil:
		return fmt.Errorf("%T has fields, which a durable match would lose at a resume; move them into game.proto, or add Save and Load", rules)
	case hasFields || c.World != nil && !hooks.Has(Schema):
		return fmt.Errorf("%T has no Save and Load, so a durable match would start afresh after a resume; add them, or set durable to false", rules)
	}
	return nil
}

// KeepCharacters reports whether rules do, under a config.
func KeepCharacters(rules game.Rules, c config.Match) bool {
	return c.Characters || kindOf(rules).hooks.Has(NewCharacter)
}

func findHooks(t reflect.Type, declaration *declared.Schema) (found Hooks, _ error) {
	var faults []error
	for hook := Start; hook <= Load; hook++ {
		method, has := t.MethodByName(hook.String())
		_, pointerHas := reflect.PointerTo(t).MethodByName(hook.String())
		switch want := methods[hook].Type; {
		case has && signatureOf(method) == want:
			found |= Of(hook)
		case has && isCommand(method, declaration):
		case has:
			faults = append(faults, fmt.Errorf("%v is a %v, and the hook of that name is a %v; change it, or rename it if it is a helper", hook, signatureOf(method), want))
		case pointerHas:
			faults = append(faults, fmt.Errorf("%v has a pointer receiver, and the rules are no pointer; register &%s{}", hook, t.Name()))
		}
	}
	if len(faults) == 0 && found.Has(Save) != found.Has(Load) {
		faults = append(faults, errors.New("it has only one of Save and Load, and needs both"))
	}
	if len(faults) == 0 && found.Has(Migrate) && !found.Has(Schema) {
		faults = append(faults, errors.New("it has Migrate, which is only called for rules that have Schema"))
	}
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	for method := range t.Methods() {
		if !isCommand(method, declaration) {
			faults = append(faults, checkHelper(method, found))
		}
	}
	return found, errors.Join(faults...)
}

// signatureOf leaves the receiver out.
func signatureOf(method reflect.Method) reflect.Type {
	return reflect.FuncOf(slices.Collect(method.Type.Ins())[1:], slices.Collect(method.Type.Outs()), method.Type.IsVariadic())
}

// checkHelper refuses a method that is no hook, and looks as if it were meant to be one that the rules lack.
func checkHelper(method reflect.Method, found Hooks) error {
	if method.Name == "AllowHit" {
		return errors.New("AllowHit is no longer called; move it into AllowShot, whose Shot has the Attacker and the Victim")
	}
	if slices.ContainsFunc(methods[Start:afterWork], func(hook reflect.Method) bool { return hook.Name == method.Name }) {
		return nil
	}
	signature := signatureOf(method)
	for hook := Start; hook <= Load; hook++ {
		if !found.Has(hook) && resembles(method.Name, signature, methods[hook]) {
			return fmt.Errorf("%s is not a hook, so it would never be called; name it %v, or unexport it if it is a helper", method.Name, hook)
		}
	}
	return nil
}

// otherNames are what other engines call a hook, in lower case and without a leading On, Handle or Player.
var otherNames = map[string][]string{
	"Joined": {"join"}, "Left": {"leave", "leaved"}, "Posted": {"post"}, "Stopped": {"stop"}, "CheckOp": {"allowop"}, "Mailed": {"mail"},
}

// resembles asks more of the name, the less the signature says.
func resembles(name string, signature reflect.Type, hook reflect.Method) bool {
	name, want := strings.ToLower(name), strings.ToLower(hook.Name)
	edits := typos(name, want)
	isLong := len(want) >= len("command")
	if signature != hook.Type {
		takesTheSame := signature.NumIn() > 0 && hook.Type.NumIn() > 0 && signature.In(0) == hook.Type.In(0)
		return takesTheSame && (edits == 0 || strings.HasPrefix(want, "allow") && edits == 1)
	}
	bare := name
	for _, prefix := range []string{"on", "handle", "player"} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	isVeto := strings.HasPrefix(name, "allow") && strings.HasPrefix(want, "allow")
	return isVeto || bare == want || slices.Contains(otherNames[hook.Name], bare) || isLong && edits <= 2 || edits <= 1 && name[0] == want[0]
}

// typos counts letters that have changed places as one.
func typos(name, want string) int {
	edits := levenshtein.ComputeDistance(name, want)
	if edits == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(want)))) {
		return 1
	}
	return edits
}
