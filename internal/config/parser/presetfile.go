package parser

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/douki/douki/internal/config"
)

// maxFilePresets is the most presets in one file. A file with more is refused.
const maxFilePresets = 1000

// LoadPresets gives the built-in presets and those of a YAML or JSON file, which maps names to configs.
// It checks them all, and an error names the file, the preset and the setting.
func LoadPresets(path string) (Presets, error) {
	file, err := os.Open(path)
	if err != nil {
		return Presets{}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxPresetsBytes+1))
	if err != nil {
		return Presets{}, err
	}
	presets, err := parsePresets(text, strings.EqualFold(filepath.Ext(path), ".json"))
	if err != nil {
		return Presets{}, fmt.Errorf("%s: %w", path, err)
	}
	return presets, nil
}

func parsePresets(text []byte, namedJSON bool) (Presets, error) { return parseFor("", text, namedJSON) }

// parseFor gives a game to the presets that have a world and name none.
func parseFor(game string, text []byte, namedJSON bool) (Presets, error) {
	root, err := readPresets(text, namedJSON)
	switch {
	case err != nil:
		return Presets{}, err
	case root.kind != kindObject && root.kind != kindNull:
		return Presets{}, errors.New(`it must map names to configs, as in {"duel": {"preset": "rts", "max_players": 2}}`)
	case len(root.members) > maxFilePresets:
		return Presets{}, fmt.Errorf("%d presets are too many; the limit is %d", len(root.members), maxFilePresets)
	}
	r := resolver{done: Presets{added: map[string]config.Match{}, ownBounds: map[string]bool{}}, patches: map[string]patch{}, game: game, namesGame: map[string]bool{}}
	for _, m := range root.members {
		if err := r.declare(m); err != nil {
			return Presets{}, fmt.Errorf("preset %s: %w", Quote(m.key), err)
		}
	}
	for _, m := range root.members {
		if _, err := r.resolve(Fold(m.key), nil); err != nil {
			return Presets{}, err
		}
	}
	for name, m := range r.done.added {
		if m.World == nil && !r.namesGame[name] {
			m.Game = ""
			r.done.added[name] = m
		}
	}
	return r.done, nil
}

func readPresets(text []byte, namedJSON bool) (node, error) {
	if len(text) > maxPresetsBytes {
		return node{}, fmt.Errorf("too large; the limit is %d bytes", maxPresetsBytes)
	}
	text = ToUTF8(text)
	// YAML would take most JSON, but not all of its escapes, and would misread its mistakes.
	if namedJSON || json.Valid(text) {
		return readJSON(text)
	}
	return readYAML(text)
}

// A resolver turns a file's patches into whole configs. They may build on each other in any order.
type resolver struct {
	patches map[string]patch
	done    Presets
	game    string
	// namesGame has the presets that set game, or build on one that does.
	namesGame map[string]bool
}

func (r resolver) declare(m member) error {
	var name string
	if err := freeName.read(node{kind: kindString, text: m.key}, &name); err != nil {
		return err
	}
	_, isBuiltin := builtin[name]
	_, isRepeat := r.patches[name]
	switch {
	case name == "":
		return errors.New("it needs a name")
	case isBuiltin:
		return fmt.Errorf(`that name is built in; choose another, and give it "preset": %q`, name)
	case isRepeat:
		return errors.New("given twice; remove or rename one")
	}
	changes, err := newPatch(m.value)
	r.patches[name] = changes
	return err
}

// resolve gives the preset of that name. Those in waiting build on it.
func (r resolver) resolve(name string, waiting []string) (config.Match, error) {
	if m, ok := r.done.Named(name); ok {
		return m, nil
	}
	blame := func(err error) (config.Match, error) { return config.Match{}, fmt.Errorf("preset %q: %w", name, err) }
	waiting = append(waiting, name)
	baseName, err := r.baseOf(name, waiting)
	if err != nil {
		return blame(err)
	}
	base, err := r.resolve(baseName, waiting)
	if err != nil {
		return config.Match{}, err
	}
	if IsBuiltin(baseName) {
		base.Game = r.game
	}
	m, err := r.patches[name].over(r.done, base, false)
	if err != nil {
		return blame(err)
	}
	m.Preset, r.namesGame[name] = name, r.namesGame[baseName] || r.patches[name].named["game"]
	if err := checkLabel(m); err != nil { // Its own name may be longer than its base's.
		return blame(err)
	}
	r.done.added[name], r.done.ownBounds[name] = m, r.done.setsBounds(r.patches[name], baseName)
	return m, nil
}

func (r resolver) baseOf(name string, waiting []string) (string, error) {
	base, err := r.patches[name].preset()
	if err != nil {
		return "", err
	}
	if slices.Contains(waiting, base) {
		return "", fmt.Errorf("preset: building on %q leads back here; start from a built-in one", base)
	}
	_, isBuiltin := builtin[base]
	if _, inFile := r.patches[base]; !inFile && !isBuiltin {
		return "", unknownPreset(base, append(BuiltinPresets().Names(), slices.Sorted(maps.Keys(r.patches))...))
	}
	return base, nil
}
