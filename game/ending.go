package game

// Ending is all that server code is told of a match that has ended for good. As JSON it is the payload of
// DOUKI_ON_END, with bytes in base64.
type Ending struct {
	Key    string `json:"key"`
	Preset string `json:"preset"`
	// Game names the rules that ran the match. It is empty without any.
	Game string `json:"game,omitempty"`
	// Version is the match's `version`, or "".
	Version string `json:"version,omitempty"`
	// Origin is who made the match: "client", "matchmaker" or "server". A client chooses its own opponent.
	Origin string `json:"origin"`
	// Reason is that of wire.End. Only "finished" has a Result.
	Reason string `json:"reason"`
	Result []byte `json:"result"`
	// Places has slot n's place as entry n, if the Result came with any.
	Places []uint32 `json:"places,omitempty"`
	// Rating is the ladder of a rated match. If it has Places, Ratings has each player's change.
	Rating  string         `json:"rating,omitempty"`
	Ratings []RatingChange `json:"ratings,omitempty"`
	// RematchOf is the key of the match that a rematch follows.
	RematchOf string `json:"rematch_of,omitempty"`
	// DecidedBy is who gave the Result: "players", "referee", "rules", "server" or "forfeit". It is empty without one.
	DecidedBy string            `json:"decided_by"`
	Tags      map[string]string `json:"tags"`
	// Players are, in slot order, all who played in a lockstep match, or those seated at the end of another.
	// They include every user whom the config's seats name.
	Players []Participant `json:"players"`
	Reports []Report      `json:"reports"`
	// Dissenters are the slots that reported something other than the Result.
	Dissenters []uint32  `json:"dissenters"`
	Absences   []Absence `json:"absences"`
	Desyncs    []Desync  `json:"desyncs"`
	// Truncated is set if detail was left out, so that the payload would fit in a request.
	Truncated bool `json:"truncated"`
}

// Participant is a player in an Ending.
type Participant struct {
	Slot     uint32 `json:"slot"`
	UserID   string `json:"user_id"`
	Username string `json:"username"`
	Team     uint32 `json:"team"`
	Data     string `json:"data"`
	Pick     []byte `json:"pick"`
	// Ready is whether they sent Ready. It shows who let a lobby run out of time.
	Ready bool `json:"ready"`
}

// RatingChange is a rating after a match, and by how much the match moved it.
type RatingChange struct {
	Slot        uint32  `json:"slot"`
	Mu          float64 `json:"mu"`
	Sigma       float64 `json:"sigma"`
	MuChange    float64 `json:"mu_change"`
	SigmaChange float64 `json:"sigma_change"`
}

// Report is the result that one player sent, and the turn that the match had reached by then.
type Report struct {
	Slot uint32 `json:"slot"`
	Turn uint32 `json:"turn"`
	Data []byte `json:"data"`
}

// Absence is about a player who dropped out, quit or never came.
type Absence struct {
	Slot    uint32 `json:"slot"`
	Times   int    `json:"times"`
	Seconds int    `json:"seconds"` // In all.
	// AtEnd is set if they were away when the match ended, and Quit if that was their choice.
	AtEnd bool `json:"at_end"`
	Quit  bool `json:"quit"`
}

// Desync is a turn on which the players in Slots had diverged.
type Desync struct {
	Turn      uint32         `json:"turn"`
	Slots     []uint32       `json:"slots"`
	Checksums []SlotChecksum `json:"checksums"`
}

// SlotChecksum is what one slot reported for a Desync's turn. Slot 0 is the referee.
type SlotChecksum struct {
	Slot  uint32 `json:"slot"`
	Value uint32 `json:"value"`
}
