package studio

import (
	"fmt"
	"slices"
	"testing"
)

func TestAHooksErrorIsShownOnceAndItsStackLeftToTheWorker(t *testing.T) {
	var shown []string
	g := &Game{language: languages[0], Print: func(format string, args ...any) { shown = append(shown, fmt.Sprintf(format, args...)) }}
	for range 3 {
		g.echoTrouble(`{"level": "error", "msg": "Douki's match: HOOK_TICK failed: oops\n    at rules.ts:3"}`)
	}
	g.echoTrouble(`{"level": "error", "msg": "It panicked", "stack": "at main.go:3"}`)
	if want := []string{"Server: Douki's match: HOOK_TICK failed: oops", "Server: It panicked\nat main.go:3"}; !slices.Equal(shown, want) {
		t.Errorf("got %q", shown)
	}
}
