package smooth

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/douki/douki/internal/protoscan"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// View is what is on screen: an [*Interpolator], or the client's WorldView, which has one.
type View interface {
	// Shown gives the tick whose positions are on screen: the one to put in a Hit.
	Shown() uint32
	// ShownFor is Shown for one entity. It is earlier for one whose moves are held back by moves_per_tick.
	ShownFor(id wire.EntityID) uint32
	interpolator() *Interpolator
}

func (in *Interpolator) interpolator() *Interpolator { return in }

func (in *Interpolator) listen(listener func(*happening)) {
	in.listeners = append(in.listeners, listener)
}

// pointerTo lets a caller name a generated struct, and leave its pointer type to be inferred.
type pointerTo[T any] interface {
	*T
	declared.Message
}

// state is the bytes of a declared state, and their struct once somebody has asked for it.
type state struct {
	bytes   []byte
	decoded declared.Message
}

// decode gives an empty T for bytes that are not one, as from a server with another game.proto.
func decode[T any, P pointerTo[T]](s *state) P {
	decoded, known := s.decoded.(P)
	if !known {
		if decoded = new(T); decoded.Decode(s.bytes) != nil {
			decoded = new(T)
		}
		s.decoded = decoded
	}
	return decoded
}

// happening is an entity's entering, with no old state; its leaving, with no new one; or a change. The match's has an empty Entity.
type happening struct {
	entity   Entity
	old, now *state
}

func (h *happening) concerns(of *declared.Type) bool {
	if h.entity.ID == 0 {
		return !of.IsKind
	}
	return of.IsKind && of.Kind == h.entity.Kind
}

// StateOf gives an entity's declared state at the tick on screen. It gives nil if the entity is not in view,
// or is of another kind. The struct is shared and never changes, so do not write to it.
func StateOf[T any, P pointerTo[T]](view View, id wire.EntityID) P {
	if t, of := view.interpolator().find(uint32(id)), P(nil).Declaration(); t != nil && of.IsKind && of.Kind == t.Kind {
		return decode[T, P](t.state)
	}
	return nil
}

// MatchState is StateOf for the match's own state. It is empty until the first World is drawn.
func MatchState[T any, P pointerTo[T]](view View) P {
	return decode[T, P](cmp.Or(view.interpolator().match, new(state)))
}

// OnEnter calls a function for each entity of one kind that enters the view, when that tick is drawn.
func OnEnter[T any, P pointerTo[T]](view View, entered func(e Entity, state P)) {
	view.interpolator().listen(func(h *happening) {
		if h.old == nil && h.concerns(P(nil).Declaration()) {
			entered(h.entity, decode[T, P](h.now))
		}
	})
}

// OnLeave is like OnEnter for those that have left, with their last state.
func OnLeave[T any, P pointerTo[T]](view View, left func(e Entity, last P)) {
	view.interpolator().listen(func(h *happening) {
		if h.now == nil && h.concerns(P(nil).Declaration()) {
			left(h.entity, decode[T, P](h.old))
		}
	})
}

// OnAnyEnter is OnEnter for entities of every kind, declared or not.
func OnAnyEnter(view View, entered func(Entity)) {
	view.interpolator().listen(func(h *happening) {
		if h.old == nil {
			entered(h.entity)
		}
	})
}

// OnAnyLeave is OnLeave for entities of every kind.
func OnAnyLeave(view View, left func(Entity)) {
	view.interpolator().listen(func(h *happening) {
		if h.now == nil {
			left(h.entity)
		}
	})
}

// OnChange is like OnEnter for each change of one top-level field, named as in game.proto. It panics if T has no such field.
// For the match's state the Entity is empty, and a first value that is not zero counts as a change.
func OnChange[T any, P pointerTo[T]](view View, field string, changed func(e Entity, old, now P)) {
	of := P(nil).Declaration()
	declaration := of.Desc.Fields().ByTextName(field)
	if declaration == nil {
		panic(fmt.Sprintf("smooth: %s has no field %q", of.Name, field))
	}
	view.interpolator().listen(func(h *happening) {
		if h.old == nil || h.now == nil || !h.concerns(of) {
			return
		}
		_, old, _ := protoscan.Cut(h.old.bytes, declaration.Number())
		if _, now, _ := protoscan.Cut(h.now.bytes, declaration.Number()); !bytes.Equal(old, now) {
			changed(h.entity, decode[T, P](h.old), decode[T, P](h.now))
		}
	})
}

// note takes a nil track for the match.
func (in *Interpolator) note(t *track, old, now *state) {
	if len(in.listeners) == 0 {
		return
	}
	h := happening{old: old, now: now}
	if t != nil {
		h.entity = t.Entity
		h.entity.Point = in.placeOf(t, t.to)
	}
	in.happenings = append(in.happenings, h)
}

// tell follows a whole update, so that a listener may look at any of it.
func (in *Interpolator) tell() {
	due := in.happenings
	in.happenings = nil
	for i := range due {
		for _, listen := range in.listeners {
			listen(&due[i])
		}
	}
}
