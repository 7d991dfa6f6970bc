package world

import (
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
)

// attempt is what a call under Atomically must have back if it fails.
type attempt struct {
	open bool
	// thorough is set if the call may write through pointers that were lent before it.
	thorough bool
	kept     []memento
	// reverts take back the call's settings, in the order in which it made them.
	reverts []func()
	// deferred are the steps that cannot be taken back, and so wait for it to succeed.
	deferred []func()
	// These are lengths of the Stage's lists, and its count, from before the call.
	notices, removed, sightings, ruleEvents int
	walls                                   *walls.Map
}

// memento is an entity as it was when the call first reached for it.
type memento struct {
	entity              *entity
	inWorld, teleported bool
	at                  aoi.Point
	pose                Pose
	speed               *int32
	direction           [2]int32
	state, fields       []byte
	ownedBytes          int
	conduct             conduct
}

// Atomically runs a call of the rules. If it fails or panics, or leaves a state too large, all that it did to the world is undone.
// That covers the match's state, and each entity that the call has named by its id, so its cost goes by what the call touches. Calls do not nest.
func (s *Stage) Atomically(call func() error) error { return s.attemptCall(call, false) }

// Thoroughly is Stage.Atomically for rules that keep the states which they are lent. It encodes each of those twice.
func (s *Links) Thoroughly(call func() error) error {
	s.world.stage.commitAll()
	return s.world.stage.attemptCall(call, true)
}

func (s *Stage) attemptCall(call func() error, thorough bool) (err error) {
	s.attempt = attempt{true, thorough, s.attempt.kept, nil, nil, len(s.notices), len(s.removed), len(s.sightings), s.ruleEvents, s.Walls()}
	succeeded := false
	defer func() {
		if s.attempt.open = false; !succeeded {
			s.undo()
		}
		for i := 0; succeeded && i < len(s.attempt.deferred); i++ {
			s.attempt.deferred[i]()
		}
		for _, m := range s.attempt.kept {
			m.entity.kept = false
		}
		s.attempt.kept = emptied(s.attempt.kept)
	}()
	s.keep(&s.match)
	err = func() error {
		defer s.keepWritten()
		return call()
	}()
	for _, m := range s.attempt.kept {
		if err == nil && !m.entity.retired {
			err = s.commit(m.entity)
		}
	}
	succeeded = err == nil
	return err
}

// keepWritten finds the states that the call has changed without asking for them. What is committed is still from before it.
func (s *Stage) keepWritten() {
	for i := 0; s.attempt.thorough && i < len(s.lent); i++ {
		if e := s.lent[i]; !e.kept && s.hasChanged(e) {
			s.keep(e)
		}
	}
}

// ifUndone notes how to take a setting back.
func (s *Stage) ifUndone(revert func()) {
	if s.attempt.open {
		s.attempt.reverts = append(s.attempt.reverts, revert)
	}
}

// unlessUndone takes a step now or, within a call, once that has succeeded.
func (s *Stage) unlessUndone(step func()) {
	if s.attempt.open {
		s.attempt.deferred = append(s.attempt.deferred, step)
	} else {
		step()
	}
}

// keep must come before any change that a call makes to an entity.
func (s *Stage) keep(e *entity) {
	if !s.attempt.open || e.kept {
		return
	}
	if !s.attempt.thorough {
		s.mustCommit(e)
	}
	m := memento{e, e.inWorld(), e.teleported, e.At, e.pose, e.ownSpeed, e.motion.direction, e.State, nil, e.ownedBytes, e.conduct()}
	if e.fields != nil {
		m.fields = e.fields.all
	}
	e.kept, s.attempt.kept = true, append(s.attempt.kept, m)
}

func (s *Stage) undo() {
	a := &s.attempt
	s.notices, s.removed, s.ruleEvents = slices.Delete(s.notices, a.notices, len(s.notices)), s.removed[:a.removed], a.ruleEvents
	s.world.bodies.setWalls(a.walls)
	for _, revert := range slices.Backward(a.reverts) {
		revert()
	}
	for _, m := range a.kept {
		s.restore(m)
	}
	for _, m := range a.kept { // The target of a chase is back by now.
		s.world.bodies.resume(m.entity, m.conduct)
	}
	s.sightings = s.sightings[:a.sightings] // Those of the call, and those of taking it back.
}

func (s *Stage) restore(m memento) {
	e := m.entity
	switch {
	case !m.inWorld && e.Slot == 0 && e != &s.match: // The call spawned it.
		if e.inWorld() {
			s.remove(e)
		}
		s.retire(e)
		return
	case m.inWorld && !e.inWorld():
		e.retired = false
		s.add(e)
	}
	if e.fields != nil {
		_ = s.replace(e, m.fields) // It was accepted before.
	} else {
		s.restate(e, m.state[:m.ownedBytes], m.state[m.ownedBytes:])
	}
	if e.At != m.at || e.pose != m.pose {
		s.move(e, m.at)
		s.setPose(e, m.pose)
		s.overrule(e)
	}
	if e.teleported = m.teleported; e.ownSpeed != m.speed || e.motion.direction != m.direction {
		s.setSpeed(e, m.speed)
		s.steer(e, m.direction[0], m.direction[1])
	}
}
