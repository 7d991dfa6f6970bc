// Package pins checks that a plugin and the Nakama server require the same version of every module that
// they share. Go refuses to load a plugin otherwise, and its own message names no versions.
package pins

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Nakama is the server's module.
const Nakama = "github.com/heroiclabs/nakama/v3"

// Check compares the go.mod files in two folders. Its error names each module that differs, with both versions.
func Check(ctx context.Context, pluginDir, serverDir string) error {
	plugin, err := Versions(ctx, pluginDir)
	if err != nil {
		return err
	}
	server, err := Versions(ctx, serverDir)
	if err != nil {
		return err
	}
	var differences []string
	for _, path := range slices.Sorted(maps.Keys(plugin)) {
		if pinned, shared := server[path]; shared && pinned != plugin[path] {
			differences = append(differences, fmt.Sprintf("%s is %s in the plugin but %s in the server", path, plugin[path], pinned))
		}
	}
	if len(differences) > 0 {
		return fmt.Errorf("the plugin would not load; give %s the server's versions:\n  %s",
			filepath.Join(pluginDir, "go.mod"), strings.Join(differences, "\n  "))
	}
	return nil
}

type module struct{ Path, Version string }

// Versions maps each module that dir's go.mod requires to its version, or to what replaces it.
// A go.mod lists every module that a build uses, so this needs no network.
func Versions(ctx context.Context, dir string) (map[string]string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, "go", "mod", "edit", "-json", filepath.Join(dir, "go.mod"))
	cmd.Stderr = &complaint
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("reading the module in %s: %s (%w)", dir, strings.TrimSpace(complaint.String()), err)
	}
	var file struct {
		Require []module
		Replace []struct{ Old, New module }
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	versions := make(map[string]string)
	for _, required := range file.Require {
		versions[required.Path] = required.Version
	}
	for _, r := range file.Replace {
		version, required := versions[r.Old.Path]
		switch {
		case !required || r.Old.Version != "" && r.Old.Version != version:
		case r.New.Path == r.Old.Path:
			versions[r.Old.Path] = r.New.Version
		default:
			versions[r.Old.Path] = strings.TrimSpace("replaced by " + r.New.Path + " " + r.New.Version)
		}
	}
	return versions, nil
}
