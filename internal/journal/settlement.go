package journal

// Settlement is what an ending does to the ladders and to the queue. It is stored with the ending, as JSON, and so its fields are a file format.
// A match has Places, or an Appeal, or Dodgers.
type Settlement struct {
	Key         string `json:"key"`
	Ladder      string `json:"ladder,omitempty"`
	Leaderboard bool   `json:"leaderboard,omitempty"`
	// Players are in slot order. Entry n of Places is slot n's.
	Players []Contestant `json:"players,omitempty"`
	Places  []uint32     `json:"places,omitempty"`
	Appeal  *Appeal      `json:"appeal,omitempty"`
	// Dodgers are the users who let a lobby of the queue's be cancelled.
	Dodgers []string `json:"dodgers,omitempty"`
}

// Contestant is a player of a rated match. Team 0 is none.
type Contestant struct {
	Slot   uint32 `json:"slot"`
	UserID string `json:"user_id"`
	Team   uint32 `json:"team"`
}

// Appeal asks for a match that ended unjudged to be judged from its replay.
type Appeal struct {
	// Referee is a config's RefereeID.
	Referee string `json:"referee"`
	// Agreed is the SHA-256 of the result that every player reported, if they did. A referee who differs has other rules.
	Agreed []byte `json:"agreed,omitempty"`
	// Forfeit has the places for a game that has no result, if all sides but one had left.
	Forfeit []uint32 `json:"forfeit,omitempty"`
}
