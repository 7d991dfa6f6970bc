package registry

import "testing"

func TestAnOldMatchCannotRemoveItsSuccessor(t *testing.T) {
	var matches Table[*table]
	old, resumed := new(table), new(table)
	matches.Swap("key", old)
	matches.Swap("key", resumed)
	if matches.Remove("key", old) || matches.Get("key") != resumed {
		t.Error("the resumed match is gone")
	}
	if !matches.Remove("key", resumed) || len(matches.All()) > 0 {
		t.Error("the resumed match stays")
	}
}
