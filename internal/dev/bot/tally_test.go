package bot

import "testing"

func TestCountFindsEachKindOfHarm(t *testing.T) {
	got := Count([]Report{
		{Key: "a", Applied: []int{1, 1}, Checksums: []uint32{1, 2, 3}},
		{Key: "a", Applied: []int{0, 2, 0}, Dropped: 1, Checksums: []uint32{1, 2}},
		{Key: "a", Checksums: []uint32{1, 9}},
		{Key: "b", Applied: []int{1}, Dropped: 1, Checksums: []uint32{7}, Lost: "gone"},
	})
	if want := (Tally{ClientsLost: 1, Ops: 6, OpsLost: 3, OpsDropped: 2, Diverged: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
