package parser

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/douki/douki/internal/config"
)

// Own gives the settings in which a config differs from its preset, as a JSON merge patch. A zone keeps those, and follows the preset in the rest.
func (p Presets) Own(c config.Match) json.RawMessage {
	preset, _ := p.Named(c.Preset)
	return json.RawMessage(config.Encode(difference(objectOf(preset), objectOf(c))))
}

// Follow gives the config that a stored zone has today, and what Own gave for it. That is nil for a zone from before zones followed.
func (p Presets) Follow(stored config.Match, own json.RawMessage) (config.Match, json.RawMessage, error) {
	preset, found := p.Named(stored.Preset)
	switch {
	case !found || !stored.IsLastingZone():
		return stored, own, nil
	case own == nil && preset.Durable:
		own = json.RawMessage(`{}`)
	case own == nil: // Whoever made it brought a config of their own.
		own = p.Own(stored)
	}
	var changes map[string]any
	var c config.Match
	err := json.Unmarshal(own, &changes)
	if err == nil {
		err = json.Unmarshal([]byte(config.Encode(patched(objectOf(preset), changes))), &c)
	}
	// Turns that are stored must go on at the pace and under the terms that they began with.
	if c.Zone, c.Durable, c.Lockstep = stored.Zone, true, stored.Lockstep; stored.Lockstep != nil {
		c.TickRate = stored.TickRate
	}
	switch {
	case err != nil:
	case c.World == nil && stored.World != nil:
		err = errors.New("world: it is off, and the zone has one stored")
	case stored.Characters && !c.Characters:
		err = errors.New("characters: it is off, and the zone has characters")
	default:
		err = check(c)
	}
	if err != nil {
		return stored, own, fmt.Errorf("zone %q cannot follow its preset %q: %w", stored.Zone, stored.Preset, err)
	}
	return c, own, nil
}

func objectOf(c config.Match) (object map[string]any) {
	_ = json.Unmarshal([]byte(config.Encode(c)), &object) // It has just been encoded.
	return object
}

func difference(from, to map[string]any) map[string]any {
	changes := map[string]any{}
	for name := range from {
		if to[name] == nil && from[name] != nil {
			changes[name] = nil
		}
	}
	for name, value := range to {
		old, wasObject := from[name].(map[string]any)
		switch section, isObject := value.(map[string]any); {
		case reflect.DeepEqual(from[name], value):
		case wasObject && isObject:
			changes[name] = difference(old, section)
		default:
			changes[name] = value
		}
	}
	return changes
}

func patched(object, changes map[string]any) map[string]any {
	for name, value := range changes {
		old, wasObject := object[name].(map[string]any)
		if section, isObject := value.(map[string]any); wasObject && isObject {
			value = patched(old, section)
		}
		object[name] = value
	}
	return object
}
