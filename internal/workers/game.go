package workers

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/wire/worker"
)

const (
	versionBytes = 6
	presetsPath  = "presets.yml"
	mapsPath     = "maps"
)

var gameName = regexp.MustCompile(`^[\pL\pN@][\pL\pM\pN_./ -]{0,63}$`)

// id names one version of one game.
type id struct{ game, version string }

// content is a Hello that has been checked. It never changes.
type content struct {
	id
	schema  *schema.Schema
	presets parser.Presets
	maps    tiled.Maps
	hooks   []worker.Hook
}

// identify gives a Hello's id, and its stored form. The order of its lists makes no difference.
func identify(hello *worker.Hello) (id, []byte, error) {
	if hello.Game = parser.Fold(hello.Game); !gameName.MatchString(hello.Game) {
		return id{}, nil, fmt.Errorf("the game's name is %s; use up to 64 letters, digits, dots and dashes", parser.Quote(hello.Game))
	}
	slices.SortFunc(hello.Files, func(a, b *worker.File) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(hello.Hooks)
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(hello)
	if err != nil {
		return id{}, nil, err
	}
	// A checkout on Windows is the same game.
	plain := proto.CloneOf(hello)
	for _, file := range plain.Files {
		file.Data = []byte(strings.ReplaceAll(string(parser.ToUTF8(file.Data)), "\r\n", "\n"))
	}
	hashed, err := proto.MarshalOptions{Deterministic: true}.Marshal(plain)
	sum := sha256.Sum256(hashed)
	return id{hello.Game, hex.EncodeToString(sum[:versionBytes])}, data, err
}

// read checks all that a Hello holds. Its presets may also use the operator's maps.
func read(name id, hello *worker.Hello, operators tiled.Maps) (_ *content, err error) {
	c := &content{id: name, hooks: hello.Hooks}
	if c.schema, err = schema.Load(hello.Schema); err != nil {
		return nil, err
	}
	if c.maps, err = readMaps(hello.Files); err != nil {
		return nil, fmt.Errorf("%s: %w", mapsPath, err)
	}
	all := tiled.Maps{}
	maps.Copy(all, operators)
	maps.Copy(all, c.maps)
	i := slices.IndexFunc(hello.Files, func(f *worker.File) bool { return f.Path == presetsPath })
	if i < 0 {
		return nil, errors.New("the game has no " + presetsPath)
	}
	if c.presets, err = parser.GamePresets(hello.Files[i].Data, c.game, c.version, all.Bounds()); err != nil {
		return nil, fmt.Errorf("%s: %w", presetsPath, err)
	}
	for _, preset := range c.ownPresets() {
		if _, err := all.Find(preset.MapName()); err != nil {
			return nil, fmt.Errorf("%s: preset %q: world.map: %w", presetsPath, preset.Preset, err)
		}
	}
	return c, nil
}

func (c *content) ownPresets() []config.Match {
	return slices.SortedFunc(maps.Values(c.presets.Added()), func(a, b config.Match) int { return strings.Compare(a.Preset, b.Preset) })
}

func readMaps(files []*worker.File) (tiled.Maps, error) {
	byPath := map[string][]byte{}
	for _, file := range files {
		if path, isMap := strings.CutPrefix(file.Path, mapsPath+"/"); isMap {
			byPath[filepath.Clean(path)] = file.Data
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(byPath)), func(path string) bool { return filepath.Dir(path) != "." })
	return tiled.LoadFrom(names, func(path string) ([]byte, error) {
		if data, found := byPath[filepath.Clean(path)]; found {
			return data, nil
		}
		return nil, &os.PathError{Op: "open", Path: path, Err: fmt.Errorf("%w in the game's folder %s", os.ErrNotExist, mapsPath)}
	})
}

func (c *content) referees() (list []*worker.Referee) {
	for _, p := range c.ownPresets() {
		if p.Referee != "" && !slices.ContainsFunc(list, func(r *worker.Referee) bool { return r.Name == p.Referee && r.Version == p.Version }) {
			list = append(list, &worker.Referee{Name: p.Referee, Version: p.Version})
		}
	}
	return list
}

// stores reports whether any of its matches outlive their server.
func (c *content) stores() bool {
	return slices.ContainsFunc(c.ownPresets(), func(p config.Match) bool { return p.Durable && p.Game == c.game })
}

// reads says why this version would misread what the earlier ones, oldest first, have written.
func (c *content) reads(earlier ...*schema.Schema) error {
	kinds := map[uint32]*schema.Message{}
	for _, s := range earlier {
		maps.Copy(kinds, s.Kinds)
	}
	states := []func(*schema.Schema) *schema.Message{(*schema.Schema).MatchState}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		states = append(states, func(s *schema.Schema) *schema.Message { return s.Kind(kind) })
	}
	for _, state := range states {
		now := state(c.schema)
		_, err := now.Reads(layoutAfter(earlier, state))
		switch version, differs := errors.AsType[*schema.VersionError](err); {
		case err == nil:
		case !differs:
			return fmt.Errorf("%w. To migrate it, raise the (douki.version) of %s", err, now.Name)
		case version.Stored > version.Declared:
			return err
		case !slices.Contains(c.hooks, worker.Hook_HOOK_MIGRATE):
			return fmt.Errorf("%w; give the rules the hook migrate", err)
		}
	}
	return nil
}

// layoutAfter is that of a state which has passed through each version, and so still has the fields that they removed.
func layoutAfter(versions []*schema.Schema, state func(*schema.Schema) *schema.Message) (layout schema.Layout) {
	for _, s := range versions {
		var err error
		if layout, err = state(s).Reads(layout); err != nil { // It was migrated there, or began afresh.
			layout = state(s).Layout()
		}
	}
	return layout
}
