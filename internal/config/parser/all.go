package parser

import "github.com/douki/douki/internal/config"

// All gives every preset's config, in the order of Names.
func (p Presets) All() (all []config.Match) {
	for _, name := range p.Names() {
		preset, _ := p.Named(name)
		preset.Preset = name
		all = append(all, preset)
	}
	return all
}
