package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/mono"
)

func TestCSharpSamplesForUnityAndGodotPlayEachOther(t *testing.T) {
	sources := []string{"client/csharp/Samples~/Counter/*.cs", "client/csharp/Samples~/Counter/generated/*.cs", "examples/godot/*.cs", "internal/dev/e2e/testdata/engines/*.cs"}
	binary, err := mono.BuildForUnity(t.Context(), t.TempDir(), mono.Editor, sources...)
	check(t, err)
	// A server of its own, where the samples can find nobody else's match.
	engines := mono.Run(t.Context(), binary, startServer(t, devserver.Options{}).URL())
	unity, godot, _ := strings.Cut(strings.TrimSpace(mustRun(t, engines)), "\n")
	if unity != godot || !strings.HasPrefix(unity, "Total ") || unity == "Total 0" {
		t.Errorf("Unity shows %q, and Godot %q", unity, godot)
	}
}

// playWithNuGetPackage builds the .NET example outside the checkout, against the package in dist, and runs it.
func playWithNuGetPackage(t *testing.T, dist, api string) {
	t.Helper()
	game := t.TempDir()
	check(t, os.CopyFS(game, os.DirFS(filepath.Join(checkoutRoot, "examples/dotnet"))))
	copyFile(t, filepath.Join(checkoutRoot, "client/csharp/Samples~/Counter/Counter.cs"), filepath.Join(game, "Counter.cs"))
	copyFile(t, filepath.Join(checkoutRoot, "client/csharp/Samples~/Counter/generated/Game.cs"), filepath.Join(game, "Game.cs"))
	dotnet, err := filepath.Abs(filepath.Join(checkoutRoot, "tools/dotnet"))
	check(t, err)
	// A package folder of its own keeps out an earlier build of the same version.
	mustRun(t, userCommand(game, dotnet, "build", "--source", dist, "--packages", t.TempDir(), "--output", "out"))
	if got := mustRun(t, userCommand(game, "timeout", "60", dotnet, "out/Counter.dll", api)); got != strings.Repeat("finished at 100\n", 2) {
		t.Errorf("the example printed %q", got)
	}
}
