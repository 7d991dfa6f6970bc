package journal

// Caller is what a checkpoint holds of one user's commands. It came with version 3.
type Caller struct {
	UserID string `json:"user_id"`
	// CooldownSec is how long each command has yet to cool down.
	CooldownSec map[string]int64 `json:"cooldown_sec,omitempty"`
	Streams     []Stream         `json:"streams,omitempty"`
}

// Stream is how far one client's numbered commands have run.
type Stream struct {
	Token string `json:"token"`
	Last  uint32 `json:"last"`
	// Replies are those that the client may lack, each a wire.Reply in protobuf.
	Replies [][]byte `json:"replies,omitempty"`
	// KeepMin is for how many more minutes it is remembered.
	KeepMin int64 `json:"keep_min"`
}
