package config

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const labelVersion = 1

type label struct {
	Douki  int    `json:"douki"`
	Key    string `json:"key"`
	Status Status `json:"status"`
	Match
}

// Label is what Nakama publishes for the match: all of the config but the seed, the invited and the seats.
// For a parsed config and a key of 32 hex digits, it is within Nakama's limit whatever the status.
func (m Match) Label(key string, status Status) string {
	public := m.canonical()
	public.Seed, public.Invited, public.Seats = nil, nil, nil
	return Encode(label{Douki: labelVersion, Key: key, Status: status, Match: public})
}

// ParseLabel reads a published label. It needs no presets and skips unknown fields, so a client can read a newer server's.
func ParseLabel(text string) (Match, error) {
	var l label
	if err := json.Unmarshal([]byte(text), &l); err != nil {
		return Match{}, fmt.Errorf("not a Douki label: %w", err)
	}
	switch {
	case l.Douki == 0:
		return Match{}, errors.New(`not a Douki label: it has no "douki"`)
	case l.Douki != labelVersion:
		return Match{}, fmt.Errorf("the label is of Douki protocol %d, and this build speaks %d", l.Douki, labelVersion)
	case l.TickRate < 1:
		return Match{}, errors.New("not a Douki label: it has no tick_rate above 0")
	}
	return l.Clone(), nil
}

// Fingerprint is the same for two configs exactly when they are equal. The seed can be found from it, so keep it on the server.
func (m Match) Fingerprint() string {
	m = m.canonical()
	m.Invited = slices.Compact(slices.Sorted(slices.Values(m.Invited)))
	sum := sha256.Sum256([]byte(Encode(m)))
	return hex.EncodeToString(sum[:])
}

// canonical writes random spawns as [], since a null that was passed back in would mean the preset's.
func (m Match) canonical() Match {
	m = m.Clone()
	if m.World != nil && m.World.Spawns == nil {
		m.World.Spawns = [][2]int32{}
	}
	return m
}

// Clone shares no memory with m. In the copy, Tags is never nil and an empty list always is.
func (m Match) Clone() Match {
	tags := make(map[string]string, len(m.Tags))
	maps.Copy(tags, m.Tags)
	m.Tags = tags
	m.Invited = append([]string(nil), m.Invited...)
	m.Seats = append([]Seat(nil), m.Seats...)
	m.Seed, m.Lockstep, m.World = clone(m.Seed), clone(m.Lockstep), clone(m.World)
	m.Rematch = clone(m.Rematch)
	m.Result.AbsentSec, m.Result.RefereeSec = clone(m.Result.AbsentSec), clone(m.Result.RefereeSec)
	if m.World != nil {
		m.World.Spawns = append([][2]int32(nil), m.World.Spawns...)
		m.World.FollowDelayMS = clone(m.World.FollowDelayMS)
	}
	return m
}

func clone[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// Encode is json.Marshal without the escapes for HTML, which would make each < in a tag cost six bytes.
func Encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // Only a type that JSON cannot hold fails, and a config has none.
	}
	return strings.TrimSuffix(text.String(), "\n")
}
