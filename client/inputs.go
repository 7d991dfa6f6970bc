package client

import (
	"cmp"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

const (
	// strictResend is how long a strict match may wait before the input that it needs is sent again.
	// During a flood the server does not announce every message that it drops.
	strictResend = time.Second
	// spareReachTurns is the next turn, which would be named anyway, and one more.
	spareReachTurns = 2

	// Held inputs go out earlier by a turn for each that misses, and later again by a turn after each quiet spell.
	firstMarginTurns = 1
	maxMarginTurns   = 8
	marginDecay      = 10 * time.Second
)

// head is the newest turn known to have gone out, and when that became known.
type head struct {
	turn uint32
	at   time.Duration
}

func (h *head) wentOut(turn uint32, now time.Duration) {
	if turn > h.turn {
		h.turn, h.at = turn, now
	}
}

// inputs chooses the turn for each input, and sends it until the server has it.
type inputs struct {
	link  Link
	terms terms.Terms
	head  *head
	trip  *roundTrip
	ops   *opTracker
	// held is RunnerOptions.Input.
	held func(turn uint32) []byte

	reached  uint32 // The last turn that reach named.
	margin   uint32
	marginAt time.Duration
	// marginFrom is the first turn that was named with the present margin.
	marginFrom uint32

	// missed counts the turns without the held op, from the first that it was asked for up to uncounted.
	missed    int
	uncounted uint32
}

// turnAt is the first turn that an input sent now should be in time for, within lead_turns
// of the turn that the server will then be at.
func (in *inputs) turnAt(now time.Duration) uint32 {
	if in.terms.Strict {
		// The server may be waiting for this very input, so it may not have moved at all.
		return in.head.turn + min(in.turnsInFlight(), max(in.terms.LeadTurns, 1))
	}
	return min(in.serverTurn(in.trip.slow(), now)+in.margin, in.serverTurn(in.trip.fast(), now)+in.terms.LeadTurns)
}

// serverTurn is the one that the server will be collecting when a message arrives.
func (in *inputs) serverTurn(trip, now time.Duration) uint32 {
	return in.head.turn + 1 + in.terms.Turns(min(now-in.head.at, maxRoundTrip)+trip)
}

func (in *inputs) turnsInFlight() uint32 { return 1 + in.terms.Turns(in.trip.slow()) }

// certainAt is the last turn for which this player's own inputs are certain.
func (in *inputs) certainAt(now time.Duration) uint32 {
	if in.terms.Strict || in.held != nil {
		return in.ops.named
	}
	return max(in.ops.named, in.turnAt(now)-1)
}

// send names what is due. No new input names a turn up to shown, the game's own. Strict turns do not wait for idle ones.
func (in *inputs) send(shown uint32, idle bool, now time.Duration) error {
	var err error
	in.expire(now)
	switch turn := in.turnAt(now); {
	case in.terms.Strict:
		err = in.nameThrough(in.head.turn, turn)
	case in.held != nil:
		in.relaxMargin(now)
		err = in.nameThrough(min(in.serverTurn(in.trip.fast(), now), turn)-1, turn)
	case len(in.ops.queue) > 0 && turn > in.ops.named:
		in.ops.name(max(turn, shown+1), nil)
	}
	for _, input := range in.ops.inputs {
		overdue := in.terms.Strict && input.turn == in.head.turn+1 && now-input.sentAt >= strictResend
		// One that was turned away must wait until it is surely in reach.
		inReach := !input.early || input.turn <= in.head.turn+1+in.terms.LeadTurns
		if overdue || (input.unsent && inReach && input.turn > in.head.turn) {
			message := input.message(in.link.Welcome().Slot)
			message.Idle, message.Exact = idle && in.terms.Strict, in.held != nil && !in.terms.Strict
			input.unsent, input.sentAt = in.link.Send(message) != nil, now
		}
	}
	return err
}

// expire goes by turns, so that no op goes stale while the match itself stands still.
func (in *inputs) expire(now time.Duration) {
	in.ops.expire(in.head.turn-min(in.head.turn, in.terms.Turns(opLife)), now)
}

// nameThrough leaves no turn after one and up to another without an input.
func (in *inputs) nameThrough(after, last uint32) error {
	for turn := max(in.ops.named, after) + 1; turn <= last; turn++ {
		var held []byte
		if in.held != nil {
			held, in.uncounted = in.held(turn), cmp.Or(in.uncounted, turn)
		}
		if err := checkOp(held); err != nil {
			return err
		}
		in.ops.name(turn, held)
	}
	return nil
}

// settle takes each new turn.
func (in *inputs) settle(turn *wire.Turn, now time.Duration) {
	if in.held == nil {
		in.ops.settle(turn, in.terms.LateTurns)
		return
	}
	asked := in.ops.find(turn.Turn) != nil
	missedHeld := in.ops.settle(turn, 0)
	if in.uncounted > 0 && turn.Turn >= in.uncounted {
		if in.uncounted = turn.Turn + 1; missedHeld || !asked {
			in.missed++
		}
	}
	if missedHeld && !in.terms.Strict && turn.Turn >= in.marginFrom {
		in.margin, in.marginAt, in.marginFrom = min(in.margin+1, maxMarginTurns), now, in.ops.named+1
	}
}

func (in *inputs) relaxMargin(now time.Duration) {
	if now-in.marginAt >= marginDecay {
		in.margin, in.marginAt = max(in.margin, firstMarginTurns+1)-1, now
	}
}

// restart is for a new connection, since the old one may have lost any input.
func (in *inputs) restart() {
	for _, input := range in.ops.inputs {
		input.unsent = true
	}
}

// reach names turns far enough ahead for one to be in time, since nobody waits for a strict joiner until then.
// Pings miss a slow commit and a link that has changed, so the turns named since the late one count too.
func (in *inputs) reach(late uint32, now time.Duration) error {
	in.expire(now)
	since := in.ops.named - min(late, in.ops.named)
	err := in.nameThrough(in.head.turn, in.head.turn+max(in.turnsInFlight(), since+spareReachTurns))
	in.reached = in.ops.named
	return err
}

func (in *inputs) refused(refusal *wire.Refusal, catchingUp bool, now time.Duration) (err error) {
	switch input := in.ops.find(refusal.Turn); {
	case refusal.Code == wire.TooLate:
		if in.terms.Strict && refusal.Turn >= in.reached && !catchingUp {
			err = in.reach(refusal.Turn, now)
		}
	case input == nil:
	case refusal.Code == wire.TooEarly || refusal.Code == wire.RateLimited:
		input.unsent, input.early = true, true
	case len(input.ops) > 0:
		in.ops.report(input.ops, refusal)
		input.ops, input.unsent = nil, in.terms.Strict
	}
	return err
}
