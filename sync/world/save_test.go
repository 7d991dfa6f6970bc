package world

import (
	"bytes"
	"errors"
	"os"
	"testing"
)

const savePath = "testdata/v1.save"

func seated(t testing.TB) *rig {
	config := defaults()
	config.ThreeD, config.ServerAuthority = true, true
	r := newRig(t, config, nil)
	r.Reserve(1)
	r.Reserve(2)
	return r
}

func furnished(t testing.TB) *rig {
	r := seated(t)
	r.join(1)
	s, boss, trap := r.Stage(), r.spawn(5000, -5000), r.spawn(1, 1)
	r.must(errors.Join(
		s.Teleport(1, point(0, 0)), s.SetOwnedState(1, []byte("hp")), s.SetState(1, []byte("hat")), s.SetPrivateState(1, []byte("bag")),
		s.SetSpeed(1, 9), s.SetHeight(1, -3), s.SetFacing(1, 65535), s.SetSight(2, 3), s.Follow(2, 1), s.Remove(r.spawn(0, 0)),
		s.SetVisibilityForAll(boss, Always), s.SetSpeed(boss, 100), s.Steer(boss, 1000, 0), s.SetVisibility(trap, 1, Never),
	))
	return r
}

func TestAWorldSavedInVersion1ComesBackWhole(t *testing.T) {
	stored, err := os.ReadFile(savePath)
	r := seated(t)
	if r.must(errors.Join(err, r.Load(stored))); !bytes.Equal(r.Save(), furnished(t).Save()) {
		t.Error("it differs from the world that was saved")
	}
	r.join(1)
	r.ticks(1)
	r.hears(1, "1 enters at 0,0hphat; 2 enters at 5010,-5000", "private bag", "speed 9")
	if id := r.spawn(0, 0); id != 8 || r.screens[1].poses[1] != (Pose{-3, 65535}) {
		t.Errorf("the next id is %d, and the pose %v", id, r.screens[1].poses[1])
	}
}

func FuzzLoad(f *testing.F) {
	whole := furnished(f).Save()
	for size := range len(whole) + 1 {
		f.Add(whole[:size])
	}
	r := furnished(f)
	s, walker := r.Stage(), r.spawn(9, 9)
	r.must(errors.Join(s.SetKindBody(7, Body{Radius: 5}), s.SetBody(walker, Body{Sensor: true}), s.Chase(walker, 1, 3), s.GoTo(2, point(1, 2), 3), s.Dash(2, 4, 5, 6)))
	f.Add(r.Save())
	f.Fuzz(func(t *testing.T, data []byte) {
		if r := seated(t); r.Load(data) == nil {
			r.join(1)
			r.ticks(2)
			r.must(seated(t).Load(r.Save()))
		}
	})
}
