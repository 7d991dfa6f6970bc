package journal

// Evidence is the two states behind a desync. As JSON it is an item of douki_admin's `desyncs`.
type Evidence struct {
	Turn uint32 `json:"turn"`
	// Slot was named, and had State. Witness had Expected: it is one of the majority, or 0 for the referee.
	Slot     uint32 `json:"slot"`
	Witness  uint32 `json:"witness"`
	State    []byte `json:"state"`
	Expected []byte `json:"expected"`
}
