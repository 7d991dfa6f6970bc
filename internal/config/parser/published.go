package parser

import (
	"maps"
	"sync/atomic"

	"github.com/douki/douki/internal/config"
)

// GamePresets reads the presets.yml of a published game. Those with a world run its rules unless they name others, and the rest if they name them.
// Those whose matches must keep one version of the game are given it.
func GamePresets(text []byte, game, version string, mapSizes map[string][4]int32) (Presets, error) {
	p, err := parseFor(game, text, false)
	if err != nil {
		return Presets{}, err
	}
	for name, m := range p.added {
		if m.Version == "" && (m.Referee != "" || m.Game == game && m.Lockstep != nil) {
			m.Version = version
		}
		p.added[name] = m
	}
	return p.WithMaps(mapSizes)
}

// Added gives the presets that are not built in. Do not change them.
func (p Presets) Added() map[string]config.Match { return p.now().added }

// With adds other presets, which take the place of any of the same name.
func (p Presets) With(other Presets) Presets {
	return Presets{added: merged(p.added, other.added), ownBounds: merged(p.ownBounds, other.ownBounds), mapSizes: merged(p.mapSizes, other.mapSizes)}
}

func merged[V any](a, b map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// Following gives presets that are at each moment whatever is stored there.
func Following(latest *atomic.Pointer[Presets]) Presets { return Presets{latest: latest} }

func (p Presets) now() Presets {
	if p.latest != nil {
		return *p.latest.Load()
	}
	return p
}
