// Package parser turns a config or a presets file, as people type it, into a match's checked settings.
package parser

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/douki/douki/internal/config"
)

const defaultPreset = "hybrid"

var builtin = map[string]config.Match{
	"hybrid": genre(10, 1, 16, true, lockstepIn(config.Optimistic), worldWith("client", "off")),
	"rts":    genre(10, 2, 8, false, lockstepIn(config.Strict), nil),
	"moba":   genre(15, 2, 10, false, lockstepIn(config.Optimistic), nil),
	"fps":    genre(20, 1, 100, true, nil, worldWith("client", "attacker")),
	"mmo":    genre(10, 1, 1000, true, nil, worldWith("server", "off")),
	"casual": genre(10, 1, 50, true, nil, worldWith("server", "server")),
}

func genre(tickRate, minPlayers, maxPlayers int, lateJoin bool, l *config.Lockstep, w *config.World) config.Match {
	return config.Match{
		TickRate: tickRate, MinPlayers: minPlayers, MaxPlayers: maxPlayers, LateJoin: lateJoin,
		RejoinSec: 120, EmptyTimeoutSec: 60, Lockstep: l, World: w,
	}
}

func lockstepIn(mode string) *config.Lockstep {
	l := defaultLockstep
	l.Mode = mode
	return &l
}

func worldWith(authority, hits string) *config.World {
	w := defaultWorld
	w.Authority, w.Hits = authority, hits
	return &w
}

// Presets are the named configs that a match's own config patches. The zero value holds the built-in ones.
// Any goroutine may use them.
type Presets struct {
	added     map[string]config.Match
	ownBounds map[string]bool // By preset.
	mapSizes  map[string][4]int32
	latest    *atomic.Pointer[Presets] // If set, it stands in for the rest.
}

// BuiltinPresets gives the presets that need no file.
func BuiltinPresets() Presets { return Presets{} }

// Names lists the presets in alphabetical order.
func (p Presets) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtin)), maps.Keys(p.Added()))
	slices.Sort(names)
	return names
}

// Maps gives the name of each added preset's map, by preset.
func (p Presets) Maps() map[string]string {
	names := map[string]string{}
	for preset, m := range p.Added() {
		names[preset] = m.MapName()
	}
	return names
}

// Parse reads a config, which is a JSON merge patch over the preset that it names. An error names the setting at
// fault, and is fit to show to whoever sent the text.
func (p Presets) Parse(text []byte) (config.Match, error) { return p.parse(text, false) }

// ParseRestricted is Parse for an untrusted client, who may choose the preset, the tags and the invited.
// Any other setting may only repeat the preset's value, as a label does.
func (p Presets) ParseRestricted(text []byte) (config.Match, error) { return p.parse(text, true) }

// PresetOf gives the name of the preset that a config patches, whether or not there is one of that name.
func PresetOf(text []byte) (string, error) {
	_, name, err := readPatch(text)
	return name, err
}

func readPatch(text []byte) (changes patch, preset string, err error) {
	root, err := readConfig(text)
	if err != nil {
		return patch{}, "", fmt.Errorf("config: %w", err)
	}
	if changes, err = newPatch(root); err != nil {
		return patch{}, "", err
	}
	preset, err = changes.preset()
	return changes, preset, err
}

func (p Presets) parse(text []byte, restricted bool) (config.Match, error) {
	changes, name, err := readPatch(text)
	if err != nil {
		return config.Match{}, err
	}
	p = p.now()
	preset, ok := p.Named(name)
	if !ok {
		return config.Match{}, unknownPreset(name, p.Names())
	}
	m, err := changes.over(p, preset, restricted)
	if err == nil && m.Zone != "" && (!maps.Equal(m.Tags, preset.Tags) || !slices.Equal(m.Invited, preset.Invited)) {
		return config.Match{}, errors.New("tags, invited: a zone is shared by all who find it, so a caller cannot set these; put them in a preset")
	}
	return m, err
}

// AnyNode reports whether a config that parses has any_node beside it.
func AnyNode(text []byte) (wanted bool) {
	changes, _, _ := readPatch(text)
	value, given := changes.value(anyNode.name)
	return given && boolean.read(value, &wanted) == nil && wanted
}

// Zone gives the config of a zone. With no name, that is the preset's.
func (p Presets) Zone(preset, name string) (config.Match, error) {
	patch := map[string]string{"preset": preset}
	if name != "" {
		patch["zone"] = name
	}
	return p.Parse([]byte(config.Encode(patch)))
}

func readConfig(text []byte) (node, error) {
	if len(text) > maxConfigBytes {
		return node{}, fmt.Errorf("too large at %d bytes; the limit is %d, and a label holds %d of tags and other settings",
			len(text), maxConfigBytes, maxLabelBytes)
	}
	if text = ToUTF8(text); len(bytes.TrimSpace(text)) == 0 {
		return node{kind: kindObject}, nil
	}
	return readJSON(text)
}

// HasOwn reports whether a file has added presets.
func (p Presets) HasOwn() bool { return len(p.Added()) > 0 }

// IsBuiltin reports whether a preset needs no file.
func IsBuiltin(name string) bool {
	_, ok := builtin[name]
	return ok
}

// Named gives a preset that shares memory with the stored one, so do not change it.
func (p Presets) Named(name string) (config.Match, bool) {
	m, ok := builtin[name]
	if !ok {
		m, ok = p.Added()[name]
	}
	m.Preset = name
	return m, ok
}

func unknownPreset(name string, known []string) error {
	const mostListed = 10
	if len(known) > mostListed {
		return fmt.Errorf("preset: %s is unknown; the nearest is %q", Quote(name), Nearest(name, known))
	}
	return fmt.Errorf("preset: %s is unknown; the nearest is %q, and you can use %s", Quote(name), Nearest(name, known), either(known))
}

// Destination is Zone for a place that characters travel to.
func (p Presets) Destination(preset, name string, keepsCharacters func(game string) bool) (config.Match, error) {
	if name != Fold(name) {
		return config.Match{}, fmt.Errorf("zone %s would be the same zone as %s; give its name in lower case", Quote(name), Quote(Fold(name)))
	}
	c, err := p.Zone(preset, name)
	if err == nil && (!c.IsLastingZone() || !c.Characters && !keepsCharacters(c.Game)) {
		err = fmt.Errorf("preset %q is not a durable zone whose rules keep characters", c.Preset)
	}
	return c, err
}
