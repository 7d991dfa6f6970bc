package client

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	defaultStepsPerUpdate = 32
	// maxRollbackTurns caps RunnerOptions.Rollback, since each predicted turn holds a saved state.
	maxRollbackTurns = 120
)

// Link is what a [Runner] needs of a [*Match].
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
	// Confirmed, if set, is given the state after each confirmed turn, and again when a repair plays
	// that turn again. With Rollback, decide the result here and not in Step. It must not change state.
	Confirmed func(turn *wire.Turn, state []byte)
}

// Runner plays a lockstep game: it times inputs, steps the game, sends checksums and snapshots,
// and repairs a desync. It has no goroutine and no clock, and is not safe for concurrent use.
type Runner struct {
	link    Link
	begin   func(*wire.Start) smooth.Game
	options RunnerOptions
	terms   terms

	rollback   *smooth.Rollback // Nil before Start.
	initial    []byte           // The state at Start.
	turns      []*wire.Turn     // Received and not yet confirmed.
	turnBytes  int
	lastInputs []*wire.SlotInput
	head       uint32 // The newest turn known to have gone out,
	headAt     time.Duration
	settled    uint32 // and the newest that the outbox has seen.
	reached    uint32 // The last turn named beyond lead_turns.

	trip    roundTrip
	playout playout
	outbox  outbox
	witness witness

	now     time.Duration
	offline bool
	over    bool
	last    Event // End or Closed, held back until every turn has been played.
	events  []Event
	err     error
}

// NewRunner takes over a match's events, none of which may have been taken since Start.
// It calls begin once, when the match starts, for the game in its first state.
func NewRunner(link Link, begin func(*wire.Start) smooth.Game, options RunnerOptions) (*Runner, error) {
	terms, err := parseTerms(link.Welcome().GetLabel())
	if err != nil {
		return nil, err
	}
	options.Rollback = min(options.Rollback, maxRollbackTurns)
	options.StepsPerUpdate = cmp.Or(options.StepsPerUpdate, defaultStepsPerUpdate)
	r := &Runner{link: link, begin: begin, options: options, terms: terms, head: link.Welcome().Turn}
	r.trip.mean = assumedRoundTrip
	r.playout = playout{terms: terms, progress: 1}
	r.outbox.dropped = func(dropped *Dropped) { r.events = append(r.events, dropped) }
	return r, nil
}

// Update does a frame's work; now is the time since any fixed moment. It returns the events that
// are the game's to handle, good until the next call: all but turns and the runner's own traffic,
// and also [*Dropped]. A [*Snapshot] has already been loaded, and End follows the last turn.
//
// An error is final. The game's state could not be loaded or sent, or the turns do not begin where it stands.
func (r *Runner) Update(now time.Duration) ([]Event, error) {
	clear(r.events)
	r.now, r.events = now, r.events[:0]
	if r.err == nil {
		r.err = r.receive()
	}
	if r.err == nil && r.rollback != nil {
		r.err = r.play()
	}
	if r.err == nil && !r.offline {
		r.send()
	}
	if r.last != nil && len(r.turns) == 0 {
		r.over = true
		r.outbox.abandon()
		r.events, r.last = append(r.events, r.last), nil
	}
	return r.events, r.err
}

func (r *Runner) send() {
	if ping := r.trip.ping(r.now); ping != nil {
		_ = r.link.Send(ping) // Another follows.
	}
	if r.rollback != nil && r.slot() != 0 && !r.catchingUp() {
		r.sendInputs(r.now)
	}
	r.witness.send(r.link, r.now)
}

// play moves the game to the turn that is due: by confirmed turns as far as they go, then by guesses.
func (r *Runner) play() error {
	shown := r.rollback.Predicted()
	horizon := r.horizon()
	due := min(shown+r.playout.advance(horizon-min(shown, horizon), r.now), max(shown, horizon))
	for steps := r.options.StepsPerUpdate; len(r.turns) > 0 && r.rollback.Confirmed() < due; steps-- {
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
	certain := r.outbox.named
	if !r.terms.strict {
		certain = max(certain, r.inputTurn(r.now)-1)
	}
	return max(received, min(certain, received+r.options.Rollback))
}

func (r *Runner) confirm() error {
	turn := r.turns[0]
	r.turns[0], r.turns, r.turnBytes = nil, r.turns[1:], r.turnBytes-proto.Size(turn)
	if err := r.rollback.Confirm(turn); err != nil {
		return err
	}
	r.lastInputs = turn.Inputs
	if r.options.Confirmed != nil {
		r.options.Confirmed(turn, r.rollback.State())
	}
	return r.report(turn.Turn)
}

// SetRollback changes [RunnerOptions.Rollback] in mid-match. The game is never shown going back for it.
func (r *Runner) SetRollback(turns uint32) { r.options.Rollback = min(turns, maxRollbackTurns) }

func (r *Runner) slot() uint32 { return r.link.Welcome().Slot }

func (r *Runner) catchingUp() bool { return r.Progress().Behind > r.terms.levelTurns }

// Fraction says how far, from 0 to 1, to draw from the state before the last step to the state after it.
func (r *Runner) Fraction() float64 { return r.playout.progress }

// Progress is a [Runner]'s position, for a status line or a loading bar.
type Progress struct {
	Confirmed uint32        // The last of the server's turns that the game has played.
	Shown     uint32        // The game's turn: Confirmed, or later with Rollback.
	Behind    uint32        // Turns that have gone out and are still to be played.
	Rollbacks int           // Wrong guesses so far.
	RoundTrip time.Duration // Smoothed, and without the server's own wait.
}

// Progress gives the position as of the last Update.
func (r *Runner) Progress() Progress {
	p := Progress{RoundTrip: r.trip.mean}
	if r.rollback != nil {
		p.Confirmed, p.Shown, p.Rollbacks = r.rollback.Confirmed(), r.rollback.Predicted(), r.rollback.Rollbacks()
	}
	p.Behind = r.head - min(p.Confirmed, r.head)
	return p
}
