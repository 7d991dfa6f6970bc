package host

import (
	"testing"

	"github.com/douki/douki/internal/rules"
)

// version is one that is active, or else has an active one.
type version struct {
	Published
	active    *version
	hasWorker bool
}

func (v *version) HasWorker() bool { return v.hasWorker }

func (v *version) Successor() Published {
	if v.active == nil || !v.active.hasWorker {
		return nil
	}
	return v.active
}

func TestAVersionStaysRefusedWhileItsWorkerRestarts(t *testing.T) {
	bad := new(version)
	good := &version{active: bad, hasWorker: true}
	r, calls := &remote{match: new(Match), game: good, refused: bad, hasBegun: true}, new(rules.Remote)
	for _, bad.hasWorker = range []bool{false, true} {
		if r.followVersion(calls); r.refused != bad || r.game != good {
			t.Fatalf("with a worker %t, the match would try it again", bad.hasWorker)
		}
	}
	good.active = nil
	if r.followVersion(calls); r.refused != nil {
		t.Error("a version that was taken back is not tried when it is published again")
	}
}
