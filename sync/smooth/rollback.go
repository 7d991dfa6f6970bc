package smooth

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/wire"
)

// Game is a deterministic simulation: equal states and equal turns give equal states.
type Game interface {
	// Step plays one turn, which it must not change.
	Step(turn *wire.Turn)
	// Save gives the whole state in a new slice. Equal states must give equal bytes.
	Save() []byte
	// Load goes back to a saved state. It must neither change nor keep the slice.
	Load(state []byte) error
}

// Referee is a Game that knows when it is over. The server believes it, and not the players.
type Referee interface {
	Game
	// Result gives the match's result, of at most 2,048 bytes, once there is one. It must depend on the
	// state alone, and stay the same through later turns.
	Result() (result []byte, over bool)
}

// Placer is a Referee that also says how the players finished, by which a match is rated.
type Placer interface {
	// Places is asked once there is a result. Entry n is slot n's place; 1 is best, and equal places tie.
	Places() []uint32
}

// Rollback runs a game ahead of its confirmed turns, and takes back the guesses that prove wrong.
// While nothing is predicted it only steps the game, and saves it only when asked.
type Rollback struct {
	game      Game
	confirmed uint32
	state     []byte // After the confirmed turn; nil until needed.
	guesses   []guess
	rollbacks int
}

type guess struct {
	turn  *wire.Turn
	state []byte // After that turn.
}

// NewRollback takes charge of a game that has played no turn yet.
func NewRollback(game Game) *Rollback { return &Rollback{game: game} }

// Confirmed is the last turn that came from the server.
func (r *Rollback) Confirmed() uint32 { return r.confirmed }

// Predicted is the turn that the game shows: Confirmed, or later.
func (r *Rollback) Predicted() uint32 { return r.confirmed + uint32(len(r.guesses)) }

// Rollbacks counts the times that guesses were taken back.
func (r *Rollback) Rollbacks() int { return r.rollbacks }

// State gives the state after the confirmed turn, whatever has been predicted. Do not change it.
func (r *Rollback) State() []byte {
	if r.state == nil && len(r.guesses) == 0 {
		r.state = r.game.Save()
	}
	return r.state
}

// Predict plays the turn after Predicted with guessed inputs, which must be in slot order.
// Each guess holds a saved state until it is confirmed, so the caller limits how many there are.
func (r *Rollback) Predict(inputs []*wire.SlotInput) {
	r.State()
	turn := &wire.Turn{Turn: r.Predicted() + 1, Inputs: inputs}
	r.game.Step(turn)
	r.guesses = append(r.guesses, guess{turn, r.game.Save()})
}

// Confirm takes the turn after Confirmed. A right guess costs nothing; after a wrong one the game
// shows this turn, and the caller predicts the later ones again.
func (r *Rollback) Confirm(turn *wire.Turn) error {
	if turn.GetTurn() != r.confirmed+1 {
		return fmt.Errorf("turn %d cannot follow turn %d", turn.GetTurn(), r.confirmed)
	}
	if len(r.guesses) > 0 && proto.Equal(r.guesses[0].turn, turn) {
		r.state, r.guesses = r.guesses[0].state, r.guesses[1:]
	} else {
		if err := r.Rewind(); err != nil {
			return err
		}
		r.game.Step(turn)
		r.state = nil
	}
	r.confirmed++
	return nil
}

// Rewind takes back every guess.
func (r *Rollback) Rewind() error {
	if len(r.guesses) == 0 {
		return nil
	}
	r.rollbacks++
	return r.Restore(r.confirmed, r.state)
}

// Restore loads the state after a turn, which becomes the confirmed one.
func (r *Rollback) Restore(turn uint32, state []byte) error {
	if err := r.game.Load(state); err != nil {
		return fmt.Errorf("loading the state after turn %d: %w", turn, err)
	}
	r.confirmed, r.state, r.guesses = turn, state, nil
	return nil
}
