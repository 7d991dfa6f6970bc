package parser

import (
	"fmt"
	"maps"
	"slices"

	"github.com/douki/douki/internal/config"
)

// WithMaps gives presets in which a map's size is the bounds of any config that names the map and sets none.
func (p Presets) WithMaps(sizes map[string][4]int32) (Presets, error) {
	if len(sizes) == 0 {
		return p, nil
	}
	p.mapSizes, p.added = sizes, maps.Clone(p.added)
	for _, name := range slices.Sorted(maps.Keys(p.added)) {
		m := p.added[name].Clone()
		if !p.ownBounds[name] {
			p.fitBounds(&m)
		}
		if err := check(m); err != nil {
			return Presets{}, fmt.Errorf("preset %q: %w", name, err)
		}
		p.added[name] = m
	}
	return p, nil
}

// setsBounds reports whether somebody typed the bounds, in a patch or in a preset that it builds on.
func (p Presets) setsBounds(changes patch, base string) bool {
	_, given := changes.value("world.bounds")
	return given || p.ownBounds[base] && p.added[base].World != nil
}

func (p Presets) fitBounds(m *config.Match) {
	w := m.World
	if w == nil {
		return
	}
	size, known := p.mapSizes[w.Map]
	if w.Bounds = size; known {
		return
	}
	// Presets are read before their maps, and until then no spawn point is known to be outside one.
	w.Bounds = defaultWorld.Bounds
	for i := 0; w.Map != "" && i < len(w.Spawns); i++ {
		x, y := w.Spawns[i][0], w.Spawns[i][1]
		w.Bounds = [4]int32{min(w.Bounds[0], x), min(w.Bounds[1], y), max(w.Bounds[2], x), max(w.Bounds[3], y)}
	}
}
