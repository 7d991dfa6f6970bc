package declared

import (
	"slices"
	"testing"
)

// TypeScript and C# have the same test.
func TestAMapMayChangeDuringAWalk(t *testing.T) {
	var m Map[int, int]
	for _, key := range []int{40, 10, 30, 20, 50} {
		m.Set(key, key)
	}
	var walked []int
	for key := range m.All() {
		walked = append(walked, key)
		switch key {
		case 10:
			m.Delete(10)
		case 20:
			m.Set(5, 5)
			m.Set(25, 25)
			m.Delete(30)
		}
	}
	if !slices.Equal(walked, []int{10, 20, 25, 40, 50}) || m.Len() != 5 || m.Get(5) != 5 || m.Find(30) != nil {
		t.Errorf("it walked %v, and has %v", walked, m.keys)
	}
}
