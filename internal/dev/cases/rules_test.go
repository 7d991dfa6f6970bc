package cases_test

import (
	"testing"

	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/internal/dev/cases"
	"github.com/douki/douki/internal/dev/cases/generated"
)

func TestTheRulesHearNothingOfWhatAFailedCommandDid(t *testing.T) {
	yard := gametest.Server{Maps: "maps"}.New(cases.Rules{}, `{"preset": "casual", "world": {"map": "yard"}}`)
	ann := yard.Join("ann")
	yard.Tick(1)
	if _, err := gametest.Call(ann, generated.Commands.Try, &generated.Trial{Name: "refuse"}); err == nil || len(yard.Faults) > 0 {
		t.Fatalf("the command gives %v, and the faults %q", err, yard.Faults)
	}
	yard.Tick(2)
	if notes := gametest.Events[generated.Note](ann); len(notes) != 1 {
		t.Errorf("want only the note of joining, got %v", notes)
	}
}
