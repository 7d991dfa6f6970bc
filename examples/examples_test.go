// Package examples has no code of its own. Its test follows the manual's first steps in a real Nakama.
package examples

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/devserver"
)

// patience covers a build with a cold cache on a busy machine.
const patience = 5 * time.Minute

func TestTheManualsFirstSteps(t *testing.T) {
	plugin := followThePluginPage(t)
	server, err := devserver.Start(t.Context(), devserver.Options{
		Plugins: []string{plugin},
		Env:     map[string]string{"DOUKI_PRESETS": filepath.Join(plugin, "presets.yml")},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)

	t.Run("a walker sees the plugin's chest and wins", func(t *testing.T) {
		output := run(t, "./walk", "", "-server", server.URL(), "-config", `{"preset": "treasure"}`)
		if !strings.Contains(output, "of kind 1") || !strings.Contains(output, "finished: slot 1 found the chest") {
			t.Errorf("walk printed:\n%s", output)
		}
	})
	t.Run("two players agree on who won the tug", func(t *testing.T) {
		idle := make(chan string)
		go func() { idle <- run(t, "./tug", "", "-server", server.URL()) }()
		outputs := []string{run(t, "./tug", strings.Repeat("\n", 600), "-server", server.URL()), <-idle}
		ending := regexp.MustCompile(`Match \w+: finished, won by "(left|right)"`)
		if first := ending.FindString(outputs[0]); first == "" || first != ending.FindString(outputs[1]) {
			t.Errorf("the players printed:\n%s", strings.Join(outputs, "\n"))
		}
	})
}

// followThePluginPage runs the page's first commands beside a link to this checkout, and returns the module that they make.
func followThePluginPage(t *testing.T) string {
	page, err := os.ReadFile("../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "### Make the module")
	_, commands, _ := strings.Cut(section, "```sh\n")
	commands, _, _ = strings.Cut(commands, "```")
	root, err := devserver.Root()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.Symlink(root, filepath.Join(dir, "douki")); err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", commands)
	shell.Dir = dir
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s%v:\n%s", commands, err, output)
	}
	return filepath.Join(dir, "mygame")
}

// run builds a program and runs it to its end. Unlike go run, it leaves no child behind when time is up.
func run(t *testing.T, pkg, input string, args ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	binary := filepath.Join(t.TempDir(), "example")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, pkg).CombinedOutput()
	if err == nil {
		program := exec.CommandContext(ctx, binary, args...)
		program.Stdin = strings.NewReader(input)
		output, err = program.CombinedOutput()
	}
	if err != nil {
		t.Errorf("%s: %v\n%s", pkg, err, output)
	}
	return string(output)
}
