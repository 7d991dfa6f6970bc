package parser

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/douki/douki/internal/config"
)

// labelKeys are what a label adds to a config. They are skipped, so that a label can be passed back in.
var labelKeys = []string{"douki", "key", "status"}

// anyNode may stand beside a config, and is no part of it.
var anyNode = setting{name: "any_node", set: func(_ *config.Match, n node) error { return boolean.read(n, new(bool)) }}

// A patch is a config whose names are all known and given once, but whose values are yet to be read.
type patch struct {
	changes []change        // In the order typed, so a section comes before what it holds.
	named   map[string]bool // By dotted name.
}

type change struct {
	setting
	value node
}

func newPatch(root node) (patch, error) {
	if root.kind != kindObject {
		return patch{}, errors.New(`a config is a JSON object, such as {"preset": "rts"}`)
	}
	p := patch{named: map[string]bool{}}
	err := p.add("", root)
	return p, err
}

func (p *patch) add(section string, object node) error {
	for _, m := range object.members {
		s, err := lookUp(section, m.key)
		if err != nil {
			return err
		}
		if p.named[s.path()] {
			return fmt.Errorf("%s: given twice; remove one", s.path())
		}
		p.named[s.path()] = true
		if s.set == nil || m.value.kind == kindNull && !s.takesNull {
			continue
		}
		p.changes = append(p.changes, change{s, m.value})
		if isSection(s.path()) {
			if err := p.add(s.name, m.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSection(path string) bool {
	return slices.ContainsFunc(table, func(s setting) bool { return s.section == path })
}

// lookUp finds the setting that a key spells. For one of labelKeys, that is a setting with only a name.
func lookUp(section, key string) (setting, error) {
	for _, s := range table {
		if s.section == section && Spells(key, s.name) {
			return s, nil
		}
	}
	if section == "" && Spells(key, anyNode.name) {
		return anyNode, nil
	}
	if name := Fold(key); section == "" && slices.Contains(labelKeys, name) {
		return setting{name: name}, nil
	}
	return setting{}, unknownSetting(section, key)
}

// unknownSetting suggests the nearest name of any section. Between equals, it stays in the section that the key is in.
func unknownSetting(section, key string) error {
	// YAML reads {seed:42} as one key, and the value must not be repeated.
	if i := strings.IndexAny(key, ":="); i >= 0 {
		key = key[:i+1] + "…"
	}
	cost := func(s setting) int {
		mistakes := min(distance(key, s.name), distance(key, s.path()))
		if s.section != section {
			return 2*mistakes + 1
		}
		return 2 * mistakes
	}
	best := slices.MinFunc(table, func(a, b setting) int { return cmp.Compare(cost(a), cost(b)) })
	place := ""
	if best.section != section {
		place = ", at the top level"
		if best.section != "" {
			place = fmt.Sprintf(`, written {"%s": {"%s": …}}`, best.section, best.name)
		}
	}
	return fmt.Errorf("%s is not a setting; the nearest is %s%s", Quote(join(section, key)), best.path(), place)
}

// value gives what the patch sets a setting to, if anything.
func (p patch) value(path string) (node, bool) {
	for _, c := range p.changes {
		if c.path() == path {
			return c.value, true
		}
	}
	return node{}, false
}

// preset names the preset that the patch goes over.
func (p patch) preset() (string, error) {
	name := defaultPreset
	if value, ok := p.value("preset"); ok {
		if err := freeName.read(value, &name); err != nil {
			return "", fmt.Errorf("preset: %w", err)
		}
	}
	return name, nil
}

// resetOmitted puts back to their defaults the settings that a label leaves out while they have those.
func resetOmitted(m *config.Match) {
	m.Teams, m.Private, m.LobbyTimeoutSec, m.Referee, m.Result, m.Zone, m.Characters = 0, false, 0, "", config.Result{}, "", false
	m.Version, m.SenderKBPerSec = "", 0
	m.Rating, m.Leaderboard, m.Rematch, m.RematchOf = "", false, nil, ""
	if w := m.World; w != nil {
		w.Map, w.Dimensions, w.EyeHeight, w.MovesPerTick, w.FollowDelayMS = "", 0, 0, 0, nil
		w.PlayerRadius, w.LineOfSight, w.FixedRewind = 0, false, false
	}
}

// over gives the checked result of patching a preset. If restricted, only what is open to clients may change.
func (p patch) over(all Presets, preset config.Match, restricted bool) (config.Match, error) {
	m := preset.Clone()
	if p.isLabel() {
		clear(m.Tags) // A label lists all its tags: one that it lacks was removed from the preset's.
		if !restricted {
			resetOmitted(&m)
		}
	}
	for _, c := range p.changes {
		if err := c.set(&m, c.value); err != nil {
			return config.Match{}, fmt.Errorf("%s: %w", c.path(), err)
		}
		if restricted && !c.openToClients(&preset, &m) {
			return config.Match{}, fmt.Errorf("%s: clients may set only preset, tags and invited; "+
				"the operator can add a preset that has it, or set DOUKI_CLIENT_CONFIG=any", c.path())
		}
	}
	p.fitPlayers(&m)
	if _, given := p.value("world.rewind_ms"); given && !restricted && !p.isLabel() && m.World.RewindMS == config.DefaultRewindMS {
		m.World.FixedRewind = true
	}
	if !all.setsBounds(p, preset.Preset) {
		all.fitBounds(&m)
	}
	if err := check(m); err != nil {
		return config.Match{}, err
	}
	return m, nil
}

func (p patch) isLabel() bool { return p.named["douki"] && p.named["key"] && p.named["tags"] }

func (s setting) openToClients(preset, patched *config.Match) bool {
	switch s.path() {
	case "preset", "tags", "invited", anyNode.name:
		return true
	case "seed":
		return false // Accepting the preset's own would confirm a guess.
	case "seats":
		return len(preset.Seats) == 0 && len(patched.Seats) == 0 // Likewise.
	default:
		return reflect.DeepEqual(s.get(preset), s.get(patched))
	}
}

// fitPlayers moves the player counts that came from the preset to suit those that were given, and lockstep's limit.
func (p patch) fitPlayers(m *config.Match) {
	if _, given := p.value("max_players"); !given {
		if _, given := p.value("min_players"); given {
			m.MaxPlayers = max(m.MaxPlayers, m.MinPlayers)
		}
	}
	if _, given := p.value("min_players"); !given {
		m.MinPlayers = min(m.MinPlayers, m.MaxPlayers)
	}
	if seats := len(m.Seats); seats > 0 && seats <= m.MaxPlayers {
		m.MinPlayers = seats
	}
}
