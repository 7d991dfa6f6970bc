package journal

import (
	"encoding/json"
	"fmt"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/rng"
)

// Each version is the one before with more fields. With version 3, the stored world may have a patch.
const newestVersion = 3

// Checkpoint is the stored form of what a durable match's turns do not say. Its fields are a file format:
// none is renamed or changes its meaning, and every released version stays readable.
type Checkpoint struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Config  Config `json:"config"`
	Seed    uint32 `json:"seed"`
	Secret  []byte `json:"secret"`
	Matched bool   `json:"matched,omitempty"`
	Queued  bool   `json:"queued,omitempty"`
	Found   bool   `json:"found,omitempty"`
	Rematch bool   `json:"rematch,omitempty"`
	// ByServer is set if server code made the match.
	ByServer bool `json:"by_server,omitempty"`
	// Creator is the user who did, if any.
	Creator string `json:"creator,omitempty"`

	// Own is where a zone's config differs from its preset, as a JSON merge patch.
	Own json.RawMessage `json:"own,omitempty"`

	// Start is a wire.Start in protobuf, and absent in the lobby.
	Start    []byte   `json:"start,omitempty"`
	Seats    []Seat   `json:"seats"`
	LastSlot uint32   `json:"last_slot"`
	Banned   []string `json:"banned,omitempty"`

	// These three go by user id.
	Results     map[string][]byte  `json:"results,omitempty"`
	ResultTurns map[string]uint32  `json:"result_turns,omitempty"`
	Absences    map[string]Absence `json:"absences,omitempty"`
	// Desyncs are each a wire.Desync in protobuf.
	Desyncs [][]byte `json:"desyncs,omitempty"`

	// Draws is how many numbers a match without lockstep may have drawn.
	Draws     uint32   `json:"draws,omitempty"`
	Callers   []Caller `json:"callers,omitempty"`
	Recording Progress `json:"recording,omitzero"`
	// Save is nil if the world that is stored beside the checkpoint, if any, does not belong to it.
	Save *SaveHeader `json:"save,omitempty"`
}

// SaveHeader describes a stored world: the rules' own state, and then the entities.
type SaveHeader struct {
	ByRules    bool       `json:"by_rules"`
	RulesBytes int        `json:"rules_bytes"`
	Rand       rng.Stream `json:"rand"`
	Timers     []Timer    `json:"timers,omitempty"`
	LastTimer  uint32     `json:"last_timer,omitempty"`
}

// Timer is one that rules in a worker have set. It is due after so many ticks.
type Timer struct {
	ID    uint32 `json:"id"`
	Ticks uint32 `json:"ticks"`
	Name  string `json:"name"`
	Data  []byte `json:"data,omitempty"`
}

// Seat is a stored seat.
type Seat struct {
	Slot     uint32    `json:"slot"`
	UserID   string    `json:"user_id"`
	Username string    `json:"username"`
	Place    *[2]int32 `json:"place,omitempty"`
	// AwayMS is set in a zone, for a player who was not there. Only the save with which it stops says for how long.
	AwayMS *int64 `json:"away_ms,omitempty"`
}

// Absence is what a player has missed so far.
type Absence struct {
	Times   int   `json:"times"`
	TotalMS int64 `json:"total_ms"`
}

// Encode writes the checkpoint in the newest version.
func (c Checkpoint) Encode() []byte {
	c.Version = newestVersion
	return []byte(config.Encode(c))
}

// DecodeCheckpoint reads any released version.
func DecodeCheckpoint(data []byte) (c Checkpoint, _ error) {
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("its saved state is damaged: %w", err)
	}
	if c.Version < 1 || c.Version > newestVersion {
		return c, fmt.Errorf("its saved state has version %d, and this Douki reads up to version %d", c.Version, newestVersion)
	}
	return c, nil
}

// Follow gives the config that a stored zone has today, and its Own.
type Follow func(stored config.Match, own json.RawMessage) (config.Match, json.RawMessage, error)

// Following gives a stored match with that config.
func (s Saved) Following(follow Follow) (Saved, error) {
	c, err := DecodeCheckpoint(s.State)
	if err != nil || c.Config.Zone == "" {
		return s, err
	}
	today, own, err := follow(c.Config.Match(), c.Own)
	c.Config, c.Own = StoreConfig(today), own
	s.State = c.Encode()
	return s, err
}
