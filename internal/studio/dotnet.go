package studio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	dotnetSDK    = "the .NET 8 SDK"
	rulesProject = "Rules"
)

// A dotnetBuild is what the last whole build has shown. An edit that leaves the project's shape alone needs only the compiler, which is far quicker.
type dotnetBuild struct {
	shape     shape
	output    string
	compilers string   // The folder of the SDK's.
	arguments []string // The compiler's.
}

// A shape is the text of the project's files, and the names of the folder's sources.
type shape struct{ project, sources string }

// compilerName is that of a compiler that stays warm between edits. Ending it disturbs no editor's.
func compilerName() string { return fmt.Sprint("douki-", os.Getpid()) }

// dotnetWorker builds into a new folder each time, since the last good rules still run from theirs.
func dotnetWorker(ctx context.Context, g *Game) ([]string, error) {
	if len(g.cleanUps) == 0 {
		g.cleanUps = append(g.cleanUps, stopCompiler)
	}
	dir, err := os.MkdirTemp(scratch, "rules-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	g.cleanUps = append(g.cleanUps, func() { _ = os.RemoveAll(dir) })
	// The compiler alone would not build another project that this one refers to.
	if shape := projectShape(); shape == g.built.shape && len(g.built.arguments) > 0 && !strings.Contains(shape.project, "ProjectReference") {
		err = g.built.compile(ctx, dir)
	} else {
		err = g.built.build(ctx, dir, shape)
	}
	if err != nil {
		return nil, err
	}
	configs, _ := fs.Glob(os.DirFS(dir), "*.runtimeconfig.json")
	if len(configs) != 1 {
		return nil, errors.New("the project in Rules/ must make one program; give it <OutputType>Exe</OutputType>")
	}
	return []string{"dotnet", filepath.Join(dir, strings.TrimSuffix(configs[0], "runtimeconfig.json")+"dll")}, nil
}

func projectShape() (s shape) {
	_ = filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error { // What cannot be read is no part of a build.
		switch ending := filepath.Ext(path); {
		case err != nil:
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || slices.Contains(outputs, entry.Name())):
			return fs.SkipDir
		case ending == ".cs":
			s.sources += path + "\n"
		case ending == ".props" || ending == ".csproj" && filepath.Dir(path) == rulesProject:
			text, _ := os.ReadFile(path)
			s.project += string(text)
		}
		return nil
	})
	return s
}

func (b *dotnetBuild) build(ctx context.Context, dir string, shape shape) error {
	cmd := exec.Command("dotnet", "build", rulesProject, "--output", dir, "--nologo", "-nodeReuse:false", "-target:Build",
		"-property:UseSharedCompilation=true;SharedCompilationId="+compilerName()+";RunAnalyzers=false",
		// A file that is missing makes it compile, and so give the arguments, even if nothing has changed.
		"-property:ProvideCommandLineArgs=true;NonExistentFile=missing", "-getItem:CscCommandLineArgs", "-getProperty:RoslynTargetsPath")
	if b.shape.project == shape.project && exists("Rules/obj/project.assets.json") { // Restoring packages takes as long as a build.
		cmd.Args = append(cmd.Args, "--no-restore")
	}
	printed, err := outputOf(ctx, dotnetSDK, cmd)
	warnings, answer, _ := strings.Cut("\n"+printed, "\n{")
	if err != nil && strings.TrimSpace(warnings) != "" {
		return fmt.Errorf("dotnet build failed:%s", warnings)
	} else if err != nil {
		return err
	}
	var told struct {
		Properties struct{ RoslynTargetsPath string }
		Items      struct{ CscCommandLineArgs []struct{ Identity string } }
	}
	_ = json.NewDecoder(strings.NewReader("{" + answer)).Decode(&told) // With no arguments, the next build is whole too.
	*b = dotnetBuild{shape: shape, output: dir, compilers: filepath.Join(told.Properties.RoslynTargetsPath, "bincore")}
	for _, argument := range told.Items.CscCommandLineArgs {
		b.arguments = append(b.arguments, argument.Identity)
	}
	return nil
}

func (b *dotnetBuild) compile(ctx context.Context, dir string) error {
	var lines strings.Builder
	for _, argument := range b.arguments {
		switch name, value, _ := strings.Cut(argument, ":"); name {
		case "/out":
			lines.WriteString(`/out:"` + filepath.Join(dir, filepath.Base(strings.Trim(value, `"`))) + "\"\n")
		case "/refout", "/noconfig":
		default:
			lines.WriteString(argument + "\n")
		}
	}
	list := filepath.Join(dir, "csc.rsp")
	if err := errors.Join(os.CopyFS(dir, os.DirFS(b.output)), os.WriteFile(list, []byte(lines.String()), 0o644)); err != nil {
		return err
	}
	cmd := exec.Command("dotnet", filepath.Join(b.compilers, "csc.dll"), "/nologo", "/noconfig", "/shared:"+compilerName(), "@"+list)
	cmd.Dir = rulesProject
	printed, err := outputOf(ctx, dotnetSDK, cmd)
	if err != nil && printed != "" {
		return errors.New(printed)
	}
	return err
}

func stopCompiler() {
	if roslyn, err := exec.Command("dotnet", "msbuild", rulesProject, "-nodeReuse:false", "-getProperty:RoslynTargetsPath").Output(); err == nil {
		_ = exec.Command("dotnet", filepath.Join(strings.TrimSpace(string(roslyn)), "bincore", "VBCSCompiler.dll"), "-shutdown", "-pipename:"+compilerName()).Run()
	}
}
