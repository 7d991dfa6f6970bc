package e2e

import (
	"testing"

	"github.com/douki/douki/internal/dev/chaos"
)

func TestEachFaultOfMakeChaosOnce(t *testing.T) {
	t.Parallel()
	result, err := chaos.Run(t.Context(), chaos.Options{Matches: 4, Log: t.Output()})
	check(t, err)
	check(t, result.Err())
	if result.Clients != 18 {
		t.Errorf("got %+v", result)
	}
}
