package allocs

import "testing"

var kept *[64]byte

func TestCountSeesAnAllocationThatIsNeverRepeated(t *testing.T) {
	got := Count(func() func() {
		calls := 0
		return func() {
			if calls++; calls == 2 {
				kept = new([64]byte)
			}
		}
	})
	if got != 1 {
		t.Errorf("counted %d allocations, want 1", got)
	}
}

func TestCountLeavesOutWhatOnlySomeTriesMeet(t *testing.T) {
	try := 0
	got := Count(func() func() {
		try++
		return func() {
			if try == 1 || try == tries {
				kept = new([64]byte)
			}
		}
	})
	if got != 0 {
		t.Errorf("counted %d allocations, want 0", got)
	}
}
