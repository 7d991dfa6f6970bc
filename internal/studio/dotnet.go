package studio

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// dotnetWorker builds into a new folder each time, since the last good rules still run from theirs.
func dotnetWorker(ctx context.Context, g *Game) ([]string, error) {
	// A compiler that stays warm between edits. It has a name of its own, so that ending it disturbs no editor's.
	compiler := fmt.Sprint("douki-", os.Getpid())
	if len(g.cleanUps) == 0 {
		g.cleanUps = append(g.cleanUps, func() { stopCompiler(compiler) })
	}
	dir, err := os.MkdirTemp(scratch, "rules-")
	if err != nil {
		return nil, err
	}
	g.cleanUps = append(g.cleanUps, func() { _ = os.RemoveAll(dir) })
	build := exec.Command("dotnet", "build", "Rules", "--output", dir, "--nologo", "--verbosity", "quiet", "-consoleLoggerParameters:ErrorsOnly;NoSummary",
		"-nodeReuse:false", "-property:UseSharedCompilation=true", "-property:SharedCompilationId="+compiler)
	// Restoring packages takes as long as a build.
	projects, _ := filepath.Glob("Rules/*.csproj")
	project, _ := os.ReadFile(strings.Join(projects, ""))
	if g.restored == string(project) && exists("Rules/obj/project.assets.json") {
		build.Args = append(build.Args, "--no-restore")
	}
	if err := run(ctx, "the .NET 8 SDK", build); err != nil {
		return nil, err
	}
	g.restored = string(project)
	configs, _ := filepath.Glob(filepath.Join(dir, "*.runtimeconfig.json"))
	if len(configs) != 1 {
		return nil, errors.New("the project in Rules/ must make one program; give it <OutputType>Exe</OutputType>")
	}
	return []string{"dotnet", strings.TrimSuffix(configs[0], "runtimeconfig.json") + "dll"}, nil
}

func stopCompiler(name string) {
	if roslyn, err := exec.Command("dotnet", "msbuild", "Rules", "-nodeReuse:false", "-getProperty:RoslynTargetsPath").Output(); err == nil {
		_ = exec.Command("dotnet", filepath.Join(strings.TrimSpace(string(roslyn)), "bincore", "VBCSCompiler.dll"), "-shutdown", "-pipename:"+name).Run()
	}
}
