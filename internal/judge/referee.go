package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// RefereeSlot is the slot under which a referee reports.
const RefereeSlot wire.Slot = 0

// reportWait is how long a referee's result waits for the players' own, so that those who differ can be listed.
const reportWait = time.Second

// Referee is the [Judge] that believes the game's own simulation, and no player.
type Referee struct {
	// absence is as in [Quorum], and wait is how long the result may take once it is due.
	absence, wait time.Duration

	checks map[lockstep.Turn]*check
	oldest lockstep.Turn
	// named holds each slot that has been named, until it agrees on a later turn or resyncs.
	named           map[wire.Slot]naming
	reminders       []*wire.Desync
	claim           Claim
	atWork, level   bool
	decided         bool
	result          []byte
	sinceDecided    stopwatch
	sincePlayersEnd stopwatch
	handover        handover
}

// check is the checksums of one turn.
type check struct {
	judged  bool
	truth   uint32
	reports []*wire.SlotChecksum
}

type naming struct {
	turn lockstep.Turn
	// unheard is set when the player has since come back on a new connection.
	unheard bool
}

// NewReferee returns a judge that has heard nothing yet.
func NewReferee(absence, wait time.Duration) *Referee {
	return &Referee{absence: absence, wait: wait, checks: map[lockstep.Turn]*check{}, named: map[wire.Slot]naming{}}
}

// Checksum implements [Judge]. A slot's first checksum for a turn stands, the referee's too.
func (r *Referee) Checksum(slot wire.Slot, turn lockstep.Turn, value uint32, _ time.Duration) *wire.Desync {
	c := r.checks[turn]
	if c == nil {
		c = &check{}
		r.checks[turn] = c
	}
	if slices.ContainsFunc(c.reports, func(report *wire.SlotChecksum) bool { return report.Slot == uint32(slot) }) {
		return nil
	}
	c.reports = append(c.reports, &wire.SlotChecksum{Slot: uint32(slot), Value: value})
	switch {
	case slot == RefereeSlot:
		c.judged, c.truth, r.handover.begun = true, value, true
		return r.judge(turn, c, c.reports)
	case c.judged:
		return r.judge(turn, c, c.reports[len(c.reports)-1:])
	}
	return nil
}

// judge names those among some reports who newly differ.
func (r *Referee) judge(turn lockstep.Turn, c *check, reports []*wire.SlotChecksum) *wire.Desync {
	r.handover.compare(c)
	var slots []uint32
	for _, report := range reports {
		slot := wire.Slot(report.Slot)
		was, named := r.named[slot]
		switch agrees := report.Value == c.truth; {
		case !agrees && !named:
			r.named[slot], slots = naming{turn: turn}, append(slots, report.Slot)
		case !agrees && was.unheard:
			r.named[slot], r.reminders = naming{turn: was.turn}, append(r.reminders, c.desync(turn, []uint32{report.Slot}))
		case agrees && turn > was.turn:
			delete(r.named, slot)
		}
	}
	if slots == nil {
		return nil
	}
	slices.Sort(slots)
	return c.desync(turn, slots)
}

func (c *check) desync(turn lockstep.Turn, slots []uint32) *wire.Desync {
	bySlot := func(a, b *wire.SlotChecksum) int { return cmp.Compare(a.Slot, b.Slot) }
	return &wire.Desync{Turn: uint32(turn), Slots: slots, Checksums: slices.SortedFunc(slices.Values(c.reports), bySlot)}
}

// Desyncs implements [Judge]. There is no vote to wait for, so Checksum has given all the news.
func (r *Referee) Desyncs(_ *Members, oldest lockstep.Turn, _ time.Duration) (news, reminders []*wire.Desync) {
	for ; r.oldest < oldest; r.oldest++ {
		delete(r.checks, r.oldest)
	}
	reminders, r.reminders = r.reminders, nil
	return nil, reminders
}

// Rejoin implements [Judge].
func (r *Referee) Rejoin(slot wire.Slot) {
	if was, named := r.named[slot]; named {
		r.named[slot] = naming{turn: was.turn, unheard: true}
	}
}

// Resync implements [Judge]. The player's reports that await the referee are of the old state, and are dropped.
func (r *Referee) Resync(slot wire.Slot) bool {
	if _, named := r.named[slot]; !named {
		return false
	}
	delete(r.named, slot)
	for _, c := range r.checks {
		if !c.judged {
			c.reports = slices.DeleteFunc(c.reports, func(report *wire.SlotChecksum) bool { return report.Slot == uint32(slot) })
		}
	}
	return true
}

// Vouch implements [Judge].
func (r *Referee) Vouch(slot wire.Slot, claim Claim) {
	if slot == RefereeSlot {
		r.claim = claim
	}
}

// Trusted implements [Judge].
func (r *Referee) Trusted(*Members, time.Duration) []Offer {
	if r.claim.Turn == 0 {
		return nil
	}
	return []Offer{{r.claim, RefereeSlot}}
}

// Release implements [Judge]. Releasing RefereeSlot forgets what only that referee could upload.
func (r *Referee) Release(slot wire.Slot) {
	delete(r.named, slot)
	if slot == RefereeSlot {
		r.claim, r.handover = Claim{}, handover{happened: r.handover.happened || r.handover.begun}
	}
}

// SetProgress says whether a referee is at work, and whether it has played about as far as the players.
func (r *Referee) SetProgress(atWork, level bool) { r.atWork, r.level = atWork, level }

// Decide takes the referee's result. The first stands.
func (r *Referee) Decide(result []byte) {
	if !r.decided {
		r.decided, r.result = true, result
	}
}

// Decision is that result, if there is one.
func (r *Referee) Decision() (result []byte, decided bool) { return r.result, r.decided }

// Verdict implements [Judge].
func (r *Referee) Verdict(members *Members, now time.Duration) (reason string, result []byte) {
	if r.decided {
		silent := slices.ContainsFunc(members.all, func(m *member) bool { return m.connected && !m.reported })
		if silent && r.sinceDecided.heldFor(true, now) < reportWait {
			return "", nil
		}
		if r.handover.changedTheRules(members, r.result) {
			return wire.EndUnjudged, nil
		}
		return wire.EndFinished, r.result
	}
	// While a referee is at work it takes every voter, or one false report could void a match whose referee is only late.
	done := members.reports > 0 && members.reports == members.voters(r.absence, now)
	// A referee who is level knows that the game is not over, so the word of those who stayed is not enough.
	if done && r.level {
		done = !slices.ContainsFunc(members.all, func(m *member) bool { return !m.reported && !m.quit })
	}
	if r.sincePlayersEnd.heldFor(done || members.reports > 0 && !r.atWork, now) >= r.wait {
		return wire.EndUnjudged, nil
	}
	return "", nil
}
