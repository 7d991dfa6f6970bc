package judge

import (
	"fmt"
	"time"

	"github.com/douki/douki/sync/lockstep"
)

const (
	// jobLease is how long one who has been given the job has to arrive.
	jobLease = 10 * time.Second
	// patience is how long a referee may make no progress, or be far behind without gaining.
	patience = 10 * time.Second
	// The wait before the next referee doubles while they fail no further on than the last, as on an op that crashes the game.
	minRehireWait = 500 * time.Millisecond
	maxRehireWait = 8 * time.Second
)

// Post is the office of a match's referee. It has one holder at a time, and watches that they keep up.
type Post struct {
	tickRate int

	holder  string // "" while the post is vacant.
	arrived bool
	hiredAt time.Duration
	// judged is the last turn that the holder has played, and progressAt when that last rose or was level.
	judged     lockstep.Turn
	progressAt time.Duration
	// The holder's lag when it was last measured.
	lag        lockstep.Turn
	measuredAt time.Duration

	hasFailed       bool
	furthestFailure lockstep.Turn
	rehireWait      time.Duration
	opensAt         time.Duration
}

// NewPost makes a vacant one.
func NewPost(tickRate int) *Post { return &Post{tickRate: tickRate} }

// Holder is who has the job, or "".
func (p *Post) Holder() string { return p.holder }

// IsOpen reports whether Hire would succeed.
func (p *Post) IsOpen(now time.Duration) bool { return p.holder == "" && now >= p.opensAt }

// IsStaffed reports whether the holder has arrived.
func (p *Post) IsStaffed() bool { return p.arrived }

// Hire gives the job to one who has yet to arrive, if it is open.
func (p *Post) Hire(holder string, now time.Duration) bool {
	if !p.IsOpen(now) {
		return false
	}
	p.holder, p.hiredAt, p.judged = holder, now, 0
	return true
}

// Arrive notes that the holder has begun, with so many turns to play.
func (p *Post) Arrive(visible lockstep.Turn, now time.Duration) {
	p.arrived, p.progressAt = true, now
	p.lag, p.measuredAt = visible, now
}

// Progress notes that the holder has played a turn.
func (p *Post) Progress(turn lockstep.Turn, now time.Duration) {
	if turn > p.judged {
		p.judged, p.progressAt = turn, now
	}
}

// Lag is how many turns the holder has yet to play.
func (p *Post) Lag(visible lockstep.Turn) lockstep.Turn { return visible - min(visible, p.judged) }

// IsCurrent reports whether a referee is here and within a few seconds of the players.
func (p *Post) IsCurrent(visible lockstep.Turn) bool {
	return p.arrived && int(p.Lag(visible)) <= p.tickRate*int(patience/time.Second)/2
}

// IsAtWork reports whether a referee is here and, if any has failed, has got past where they did.
func (p *Post) IsAtWork(visible lockstep.Turn) bool {
	return p.arrived && (!p.hasFailed || p.judged > p.furthestFailure || p.judged >= visible)
}

// Fault says why the holder must be replaced, or gives "".
func (p *Post) Fault(visible lockstep.Turn, now time.Duration) string {
	lag := p.Lag(visible)
	switch {
	case p.holder == "":
	case !p.arrived:
		if now-p.hiredAt >= jobLease {
			return fmt.Sprintf("it did not come within %v", jobLease)
		}
	case lag == 0:
		p.progressAt, p.lag, p.measuredAt = now, 0, now
	case now-p.progressAt >= patience:
		return fmt.Sprintf("it has played no turn for %v", patience)
	case now-p.measuredAt >= patience:
		if lag >= p.lag && int(lag) > p.tickRate*int(patience/time.Second) {
			return fmt.Sprintf("it is %d turns behind, and not gaining", lag)
		}
		p.lag, p.measuredAt = lag, now
	}
	return ""
}

// Vacate ends the holder's job.
func (p *Post) Vacate(now time.Duration) {
	if p.judged > p.furthestFailure {
		p.furthestFailure, p.rehireWait = p.judged, 0
	}
	p.hasFailed = true
	p.holder, p.arrived, p.opensAt = "", false, now+p.rehireWait
	p.rehireWait = min(max(minRehireWait, 2*p.rehireWait), maxRehireWait)
}
