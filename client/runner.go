package client

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	defaultStepsPerUpdate = 32
	// maxRollbackTurns caps RunnerOptions.Rollback, since each predicted turn holds a saved state.
	maxRollbackTurns = 120
	// idleGap between two updates marks a game in the background. It draws nothing, so its updates may be longer.
	idleGap        = 500 * time.Millisecond
	idleStepFactor = 8
)

// Link is what a [Runner] or a [WorldView] needs of a [*Match].
type Link interface {
	Welcome() *wire.Welcome
	Poll() Event
	Send(proto.Message) error
}

// RunnerOptions tunes a [Runner]. The zero value plays confirmed turns only.
type RunnerOptions struct {
	// Rollback is how many turns, up to 120, the game may be shown ahead of the server's, so that
	// the player's own ops take effect at once. Give it the longest round trip to hide, in turns.
	Rollback uint32
	// RepeatOps guesses that the others do again what they did in the last confirmed turn, which
	// suits ops that stand for held keys. Otherwise the guess is that they do nothing.
	RepeatOps bool
	// StepsPerUpdate limits the confirmed turns that one Update plays; 32 if zero.
	StepsPerUpdate uint32
	// From is the state to begin from, for a match joined with FromTurn set to the turn after it.
	From *Snapshot
	// Confirmed, if set, is given the state after each confirmed turn, and again if a repair changes
	// that state. With Rollback, decide the result here and not in Step. It must not change state.
	Confirmed func(turn *wire.Turn, state []byte)
	// Input, if set, is asked once for each turn's op, such as the buttons that are held, and may give nil.
	// The op is in that turn or, if it arrives too late, in none. Queued ops follow it.
	Input func(turn uint32) []byte
}

// Runner plays a lockstep game: it times inputs, steps the game, sends checksums and snapshots,
// and repairs a desync. It has no goroutine and no clock, and is not safe for concurrent use.
type Runner struct {
	link    Link
	begin   func(*wire.Start) smooth.Game
	options RunnerOptions
	terms   terms.Terms

	rollback   *smooth.Rollback // Nil before Start.
	initial    []byte           // The state at Start.
	turns      []*wire.Turn     // Received and not yet confirmed.
	turnBytes  int
	lastInputs []*wire.SlotInput
	confirmed  confirmations

	head     head
	trip     roundTrip
	playout  playout
	ops      opTracker
	inputs   inputs
	witness  witness
	repairer repairer

	now     time.Duration
	idle    bool
	offline bool
	over    bool
	last    Event // End or Closed, held back until every turn has been played.
	events  []Event
	err     error
	// interrupted is left set by a panic, and the next Update then gives that one's events too.
	interrupted bool
}

// NewRunner takes over a match's events, none of which may have been taken since Start.
// It calls begin once, when the match starts, for the game in its first state.
func NewRunner(link Link, begin func(*wire.Start) smooth.Game, options RunnerOptions) (*Runner, error) {
	t, err := terms.Parse(link.Welcome().GetLabel())
	if err != nil {
		return nil, err
	}
	options.Rollback = min(options.Rollback, maxRollbackTurns)
	options.StepsPerUpdate = cmp.Or(options.StepsPerUpdate, defaultStepsPerUpdate)
	r := &Runner{link: link, begin: begin, options: options, terms: t, head: head{turn: link.Welcome().Turn}}
	r.trip.mean = assumedRoundTrip
	r.playout = playout{terms: t, progress: 1}
	r.ops.dropped = func(dropped *Dropped) { r.events = append(r.events, dropped) }
	r.ops.strict = t.Strict
	r.inputs = inputs{link: link, terms: t, head: &r.head, trip: &r.trip, ops: &r.ops, held: options.Input}
	if options.Input != nil {
		r.inputs.margin = firstMarginTurns
	}
	r.witness = witness{link: link, terms: t}
	r.repairer = repairer{link: link, terms: t, tell: func(repair *Repair) { r.events = append(r.events, repair) }}
	return r, nil
}

// Update does a frame's work; now is the time since any fixed moment. It returns the events that
// are the game's to handle, good until the next call: all but turns and the runner's own traffic,
// and also [*Dropped] and [*Repair]. A [*Snapshot] has already been loaded, and End follows the last turn.
//
// An error is final. The game's state could not be loaded or sent, or the turns do not begin where it stands.
// A game that recovers from a panic in its Confirmed or Input may go on calling Update.
func (r *Runner) Update(now time.Duration) ([]Event, error) {
	if !r.interrupted {
		clear(r.events)
		r.events = r.events[:0]
	}
	r.idle = r.rollback != nil && now-r.now >= idleGap
	r.now, r.interrupted = now, true
	advance(r.link, now)
	if r.err == nil {
		r.err = r.receive()
	}
	if r.err == nil && r.rollback != nil {
		r.err = r.play()
	}
	if r.err == nil && !r.offline {
		r.err = r.send()
	}
	if r.last != nil && len(r.turns) == 0 {
		r.over = true
		r.ops.abandon()
		r.events, r.last = append(r.events, r.last), nil
	}
	r.interrupted = false
	return r.events, r.err
}

func (r *Runner) send() (err error) {
	if ping := r.trip.ping(r.now); ping != nil {
		_ = r.link.Send(ping) // Another follows.
	}
	if r.rollback != nil && r.slot() != 0 && !r.catchingUp() {
		err = r.inputs.send(r.rollback.Predicted(), r.idle, r.now)
	}
	r.repairer.send(r.now)
	r.witness.send(r.now)
	return err
}

// play moves the game to the turn that is due: by confirmed turns as far as they go, then by guesses.
func (r *Runner) play() error {
	shown := r.rollback.Predicted()
	horizon := r.horizon()
	due := min(shown+r.playout.advance(horizon-min(shown, horizon), r.now), max(shown, horizon))
	steps := uint64(r.options.StepsPerUpdate)
	if r.idle {
		steps *= idleStepFactor
	}
	for ; len(r.turns) > 0 && r.rollback.Confirmed() < due; steps-- {
		if steps == 0 {
			return nil
		}
		if err := r.confirm(); err != nil {
			return err
		}
	}
	if r.last != nil && len(r.turns) == 0 {
		return r.rollback.Rewind()
	}
	for r.rollback.Predicted() < due {
		r.rollback.Predict(r.guess(r.rollback.Predicted() + 1))
	}
	return nil
}

// horizon is the last turn that may be shown. A guess goes no further than this player's own
// inputs are certain.
func (r *Runner) horizon() uint32 {
	received := r.rollback.Confirmed() + uint32(len(r.turns))
	if r.options.Rollback == 0 || r.offline || r.slot() == 0 || r.catchingUp() {
		return received
	}
	return max(received, min(r.inputs.certainAt(r.now), received+r.options.Rollback))
}

// guess gives the inputs expected in a turn: this player's own, and perhaps the others' last.
func (r *Runner) guess(turn uint32) (inputs []*wire.SlotInput) {
	if r.options.RepeatOps {
		inputs = slices.DeleteFunc(slices.Clone(r.lastInputs), func(in *wire.SlotInput) bool { return in.Slot == r.slot() })
	}
	if own := r.ops.find(turn); own != nil && len(own.ops) > 0 {
		inputs = append(inputs, &wire.SlotInput{Slot: r.slot(), Ops: opData(own.ops)})
		slices.SortFunc(inputs, bySlot)
	}
	return inputs
}

func (r *Runner) confirm() error {
	turn, state := r.turns[0], r.rollback.State
	r.turns[0], r.turns, r.turnBytes = nil, r.turns[1:], r.turnBytes-proto.Size(turn)
	if err := r.rollback.Confirm(turn); err != nil {
		return err
	}
	r.lastInputs = turn.Inputs
	if r.repairer.played(turn.Turn, state); !r.repairer.awaitsSnapshot && r.slot() != 0 && r.last == nil {
		if err := r.witness.report(turn.Turn, r.head.turn-turn.Turn, state); err != nil {
			return err
		}
	}
	// It comes last, since it may panic.
	if r.options.Confirmed != nil && r.confirmed.isNews(turn.Turn, state()) {
		r.options.Confirmed(turn, state())
	}
	return nil
}

// Queue adds an op to the next input. It will be in exactly one turn, or come back as [*Dropped].
// Ops keep their order, except that one which missed its turn may follow later ones.
func (r *Runner) Queue(op []byte) error {
	if r.slot() == 0 {
		return wire.Refuse(wire.NotAllowed, "a spectator has no inputs")
	}
	if r.over {
		return ErrClosed
	}
	return r.ops.add(op, r.head.turn, r.now)
}

// InputDelay is how many turns after the newest received an op that is queued now will apply.
func (r *Runner) InputDelay() uint32 { return r.inputs.turnAt(r.now) - r.head.turn }

// SetRollback changes [RunnerOptions.Rollback] in mid-match. The game is never shown going back for it.
func (r *Runner) SetRollback(turns uint32) { r.options.Rollback = min(turns, maxRollbackTurns) }

// StateAt gives this game's state after the turn of a Desync, to compare with another player's. Do not change it.
// It is nil unless the runner reported a checksum for that turn, within about the last four seconds.
func (r *Runner) StateAt(turn uint32) []byte { return r.witness.stateAt(turn) }

func (r *Runner) slot() uint32 { return r.link.Welcome().Slot }

func (r *Runner) catchingUp() bool { return r.Progress().Behind > r.terms.LevelTurns }

// Fraction says how far, from 0 to 1, to draw from the state before the last step to the state after it.
func (r *Runner) Fraction() float64 { return r.playout.progress }

// Progress is a [Runner]'s position, for a status line or a loading bar.
type Progress struct {
	Confirmed uint32        // The last of the server's turns that the game has played.
	Shown     uint32        // The game's turn: Confirmed, or later with Rollback.
	Behind    uint32        // Turns that have gone out and are still to be played.
	Rollbacks int           // Wrong guesses so far.
	RoundTrip time.Duration // Smoothed, and without the server's own wait.
	// MissedInputs counts the turns that went out without the held input, because it was late or no Update came in time to ask for it.
	MissedInputs int
}

// Progress gives the position as of the last Update.
func (r *Runner) Progress() Progress {
	p := Progress{RoundTrip: r.trip.mean, MissedInputs: r.inputs.missed}
	if r.rollback != nil {
		p.Confirmed, p.Shown, p.Rollbacks = r.rollback.Confirmed(), r.rollback.Predicted(), r.rollback.Rollbacks()
	}
	p.Behind = r.head.turn - min(p.Confirmed, r.head.turn)
	return p
}
