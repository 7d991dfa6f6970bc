package game

import (
	"iter"

	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Declarer is for rules whose state is declared in a game.proto. Douki then sends it, hides it and saves it.
type Declarer interface {
	// Schema gives the variable of that name, which douki generate wrote.
	Schema() *declared.Schema
}

// Migrator is for rules that bring stored state up to date.
type Migrator interface {
	// Migrate is called for each state that was saved as plain bytes, or in a lower (douki.version), and gives today's message for it.
	// After an error the zone or the character is not loaded, and what is stored stays as it is.
	Migrate(old Stored) (declared.Message, error)
}

// Stored is a state that must be migrated.
type Stored = world.Stored

// pointerTo lets a caller name a generated struct, and leave its pointer type to be inferred.
type pointerTo[T any] interface {
	*T
	declared.Message
}

// StateOf gives an entity's declared state, to be changed in place. It gives nil if there is no such entity in the world,
// or it is of another kind, so it also checks an id that a player has sent.
func StateOf[T any, P pointerTo[T]](m *Match, id wire.EntityID) P {
	if id == 0 {
		return nil
	}
	return lend[T, P](m, id)
}

// PlayerState is StateOf for the entity of a slot's player.
func PlayerState[T any, P pointerTo[T]](m *Match, slot wire.Slot) P {
	e, _ := m.World.Player(slot)
	return StateOf[T, P](m, e.ID)
}

// MatchState gives the match's own declared state, to be changed in place. It gives nil unless T has option (douki.match).
func MatchState[T any, P pointerTo[T]](m *Match) P { return lend[T, P](m, 0) }

// All yields each entity of one kind, with its state, in order of id. The world may be changed on the way.
func All[T any, P pointerTo[T]](m *Match) iter.Seq2[Entity, P] {
	return func(yield func(Entity, P) bool) {
		for _, id := range m.World.OfKind(P(nil).Declaration().Kind) {
			e, _ := m.World.Entity(id)
			if state := StateOf[T, P](m, e.ID); state != nil && !yield(e, state) {
				return
			}
		}
	}
}

func lend[T any, P pointerTo[T]](m *Match, id wire.EntityID) P {
	state, _ := m.World.Lend(id, P(nil).Declaration(), func() declared.Message { return P(new(T)) }).(P)
	return state
}
