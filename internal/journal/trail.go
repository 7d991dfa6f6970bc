package journal

import (
	"encoding/json"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
)

// Trail is where a character stands, and where it came from. Its fields are a file format, as a Checkpoint's are.
type Trail struct {
	// Place is nil until the character has been in the zone where it lives.
	Place *[2]int32 `json:"place,omitempty"`
	From  *Origin   `json:"from,omitempty"`
	// Return is a failed journey of which the rules have yet to hear.
	Return *Return `json:"return,omitempty"`
}

// Origin is the zone that a character left last.
type Origin struct {
	Zone   string    `json:"zone"`
	Preset string    `json:"preset"`
	Place  *[2]int32 `json:"place,omitempty"`
}

// Return is the stored form of a game.Return.
type Return struct {
	Zone    string `json:"zone"`
	Preset  string `json:"preset"`
	Entry   string `json:"entry,omitempty"`
	Cause   string `json:"cause"`
	Message string `json:"message,omitempty"`
}

// ForRules converts it.
func (r Return) ForRules() game.Return {
	return game.Return{Destination: game.Destination{Preset: r.Preset, Zone: r.Zone, Entry: r.Entry}, Cause: r.Cause, Message: r.Message}
}

// Encode gives a Character's Trail.
func (t Trail) Encode() []byte { return []byte(config.Encode(t)) }

// ReadTrail gives an empty one for a character that was stored without.
func (c Character) ReadTrail() (t Trail) {
	_ = json.Unmarshal(c.Trail, &t) // A place is not worth keeping a player out for.
	return t
}

// TurnedBack gives the move that takes a stored character to where it came from. If that is nowhere, any zone may take it.
func (c Character) TurnedBack(cause, message string) Character {
	back := Character{UserID: c.UserID, Stay: c.Stay, Loose: true}
	trail := Trail{Return: &Return{Zone: c.Zone, Preset: c.Preset, Entry: c.Entry, Cause: cause, Message: message}}
	if from := c.ReadTrail().From; from != nil && from.Zone != c.Zone {
		back.Zone, back.Preset, back.Loose, trail.Place = from.Zone, from.Preset, false, from.Place
	}
	back.Trail = trail.Encode()
	return back
}
