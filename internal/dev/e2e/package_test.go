package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/pins"
	"github.com/douki/douki/wire"
)

func TestWhatMakeDistBuildsWorksOutsideTheCheckout(t *testing.T) {
	dist := t.TempDir()
	mustRun(t, userCommand(checkoutRoot, "make", "dist", "DIST="+dist))
	mustRun(t, userCommand(dist, "sha256sum", "--check", "SHA256SUMS"))

	t.Run("server and command line", func(t *testing.T) {
		database, port := privateDatabase(t), devserver.FreePort()
		mustRun(t, userCommand(dist, "./nakama", "migrate", "up", "--database.address", database))
		start := []string{"./nakama", "--config", "local.yml", "--runtime.path", ".", "--database.address", database}
		api := fmt.Sprintf("http://127.0.0.1:%d", port)
		startJob(t, userCommand(dist, append(start, loopbackFlags(port)...)...)).awaitAPI(t, api)
		playOneInput(t, api)
		t.Run("NuGet package", func(t *testing.T) { playWithNuGetPackage(t, dist, api) })

		check(t, os.WriteFile(filepath.Join(dist, "match.json"), []byte(`{"preset": "rts"}`), 0o644))
		if label := mustRun(t, userCommand(dist, "./douki", "config", "check", "match.json")); !strings.Contains(label, `"strict"`) {
			t.Errorf("douki config check printed %s", label)
		}
	})
	t.Run("TypeScript starter", func(t *testing.T) { playTypeScriptStarter(t, dist) })
	t.Run("Go starter", func(t *testing.T) { playGoStarter(t, dist) })
	t.Run("C# starter", func(t *testing.T) { playCSharpStarter(t, dist) })
	t.Run("npm tarball", func(t *testing.T) {
		game := t.TempDir()
		mustRun(t, userCommand(game, "sh", "-c", `npm install --prefix . --prefer-offline --ignore-scripts --no-audit "$0"/douki-*.tgz`, dist))
		checkTypeScriptPackage(t, game)
	})
	t.Run("C# kit", func(t *testing.T) {
		kit, err := zip.OpenReader(filepath.Join(dist, "douki-csharp.zip"))
		check(t, err)
		defer kit.Close()
		game := t.TempDir()
		check(t, os.CopyFS(game, kit))
		mustRun(t, userCommand(game, "mcs", "-target:library", "-out:Douki.dll", "-recurse:*.cs"))
	})
	t.Run("licences", func(t *testing.T) {
		text, err := os.ReadFile(filepath.Join(dist, "THIRD_PARTY_LICENSES"))
		check(t, err)
		for _, module := range []string{"Go:", pins.Nakama, "google.golang.org/protobuf", "github.com/alecthomas/kong"} {
			if !strings.Contains(string(text), "======== "+module) {
				t.Errorf("the licence of %s is missing", module)
			}
		}
	})
}

func TestTheTypeScriptPackageInstallsFromGit(t *testing.T) {
	game := t.TempDir()
	install := userCommand(game, "npm", "install", "--prefix", ".", "--prefer-offline", "--no-audit", "git+file://"+publishToGit(t, "v0.0.1")+"#v0.0.1")
	install.Env = append(install.Env, "SCARF_ANALYTICS=false") // nakama-js would report the install.
	mustRun(t, install)
	checkTypeScriptPackage(t, game)
}

func checkTypeScriptPackage(t *testing.T, game string) {
	t.Helper()
	const script = `import { rng } from "douki"; console.log(new rng.LCG(6260).float64())`
	if got := mustRun(t, userCommand(game, "node", "--input-type=module", "--eval", script)); got != "0.6621461666654795\n" {
		t.Errorf("the first number of seed 6260 is %s", got)
	}
	if types, _ := filepath.Glob(filepath.Join(game, "node_modules/douki/*/index.d.ts")); len(types) != 1 {
		t.Errorf("the package's types are %v", types)
	}
}

func TestAStudioImportsDoukiFromGitAndAddsItsRules(t *testing.T) {
	const module = "github.com/douki/douki"
	studio := t.TempDir()
	copyFile(t, "testdata/studio/main.go", filepath.Join(studio, "main.go"))
	check(t, os.WriteFile(filepath.Join(studio, "go.mod"), []byte("module example.com/studio\n\ngo 1.26.5\n\nrequire "+module+" v0.0.1\n"), 0o644))

	// A module cache of its own keeps the made-up version out of the real one, which serves all else.
	goEnv := strings.Split(mustRun(t, userCommand(".", "go", "env", "GOMODCACHE", "GOPROXY")), "\n")
	build := userCommand(studio, "go", "build", "-mod=mod", "-modcacherw", "-trimpath", "-buildmode=plugin", "-ldflags=-w", "-o", "studio.so")
	build.Env = append(build.Env,
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+goEnv[0]+"/cache/download,"+goEnv[1], "GOSUMDB=off", "GONOPROXY="+module,
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+publishToGit(t, "v0.0.1")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	mustRun(t, build)
	check(t, pins.Check(t.Context(), studio, filepath.Join(checkoutRoot, "tools/nakama")))

	stock, err := buildOnce()
	check(t, err)
	if carriesPlayground(t, filepath.Join(studio, "studio.so")) || !carriesPlayground(t, stock.Plugin) {
		t.Error("the playground must be in douki.so, and not in a plugin that did not ask for it")
	}

	server := startServer(t, devserver.Options{Plugins: []string{filepath.Join(studio, "studio.so")}})
	user := newUser(t, server.URL())
	match := join(t, user, create(t, user, `{"game": "race"}`), client.JoinOptions{})
	if end := await[*wire.End](t, match); end.Reason != "finished" || string(end.Result) != user.Username() {
		t.Errorf("the match ended with %v", end)
	}

	voted := join(t, user, create(t, user, plainConfig), client.JoinOptions{})
	awaitTurn(t, voted, 1)
	check(t, voted.Send(&wire.Result{Data: []byte("a draw")}))
	eventually(t, "the studio's callback has both outcomes", func() bool {
		return strings.Contains(server.Log(), match.Welcome().Key+": "+user.Username()+", by the rules: true") &&
			strings.Contains(server.Log(), voted.Welcome().Key+": a draw, by the rules: false")
	})
}

func carriesPlayground(t *testing.T, plugin string) bool {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(checkoutRoot, "internal/playground/site/index.html"))
	check(t, err)
	binary, err := os.ReadFile(plugin)
	check(t, err)
	return bytes.Contains(binary, page)
}

// publishToGit commits the working tree to a new repository, under a tag.
func publishToGit(t *testing.T, tag string) (repository string) {
	t.Helper()
	repository = t.TempDir()
	mustRun(t, userCommand(repository, "git", "init", "--bare"))
	for _, words := range [][]string{{"add", "--all"}, {"commit", "--message", "Release"}, {"tag", tag}} {
		git := userCommand(checkoutRoot, append([]string{"git", "-c", "user.name=Studio", "-c", "user.email=studio@example.com"}, words...)...)
		git.Env = append(git.Env, "GIT_DIR="+repository, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL="+os.DevNull)
		mustRun(t, git)
	}
	return repository
}
