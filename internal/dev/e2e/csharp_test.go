package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
)

// startCSharp starts a scenario of testdata/csharp, which is given the nodes' URLs.
func startCSharp(t *testing.T, scenario string, urls ...string) *job {
	t.Helper()
	sources := []string{"internal/dev/e2e/testdata/csharp/*.cs", "client/csharp/Tests~/Assert.cs"}
	cmd, err := mono.Command(t.Context(), sources, append([]string{scenario}, urls...)...)
	check(t, err)
	return startJob(t, cmd)
}

func finishCSharp(t *testing.T, scenario *job) {
	t.Helper()
	eventually(t, "the scenario ends", scenario.ended)
	if !scenario.cmd.ProcessState.Success() {
		t.Fatal("the scenario failed")
	}
	if printed := scenario.printed(); printed != "" {
		t.Log(printed)
	}
}

func TestCSharpScenarios(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Calls", "ReplayFiles", "LobbyToReplay", "Party", "Snapshots", "World", "WorldByUdp", "Disposal"} {
		t.Run(name, func(t *testing.T) { finishCSharp(t, startCSharp(t, name, sharedServer(t).URL())) })
	}
}

func TestCSharpTravelsBetweenNodes(t *testing.T) {
	t.Parallel()
	first, second := goldNodes(t)
	finishCSharp(t, startCSharp(t, "Zones", first.URL(), second.URL()))
}

func TestCSharpFollowsADurableMatchToAnotherNode(t *testing.T) {
	t.Parallel()
	maps, err := filepath.Abs("../../../examples/royale/maps")
	check(t, err)
	first := startServer(t, devserver.Options{})
	second := startServer(t, devserver.Options{DatabaseURL: first.DatabaseURL(), Env: map[string]string{"DOUKI_MAPS": maps}})
	scenario := startCSharp(t, "Deploy", first.URL(), second.URL())
	eventually(t, "the match is under way", func() bool { return scenario.ended() || strings.Contains(scenario.printed(), "playing") })
	first.Shutdown()
	finishCSharp(t, scenario)
}
