package operator

import (
	"fmt"
	"slices"

	"github.com/douki/douki/internal/config/parser"
)

// CheckOpen says why clients may not create or find a preset. It is nil if they may.
func (s *Settings) CheckOpen(preset string) error {
	var why string
	c, known := s.Presets.Named(preset)
	switch {
	case s.ClientPresets != nil:
		if slices.Contains(s.ClientPresets, preset) {
			return nil
		}
		return fmt.Errorf("preset: %s is closed to clients by DOUKI_CLIENT_PRESETS", parser.Quote(preset))
	case s.AnyClientConfig || !known:
		return nil
	// A client that makes a match chooses its opponent, which a ranked game must not allow.
	case c.Referee != "":
		why = "it has a referee"
	case c.Teams > 0:
		why = "it has teams"
	case s.Presets.HasOwn() && parser.IsBuiltin(preset):
		why = "it is built in, and the server has presets of its own"
	default:
		return nil
	}
	return fmt.Errorf("preset: %s is closed to clients, since %s; the operator can open it with DOUKI_CLIENT_PRESETS", parser.Quote(preset), why)
}

// IsOpen reports whether clients may create and find a preset.
func (s *Settings) IsOpen(preset string) bool { return s.CheckOpen(preset) == nil }

// MayQueue reports whether the matchmaker may make matches of a preset. Of those that the operator's
// own list closes, it makes only the ones that are meant for it.
func (s *Settings) MayQueue(preset string) bool {
	c, _ := s.Presets.Named(preset)
	return s.ClientPresets == nil || s.IsOpen(preset) || c.Teams > 0
}
