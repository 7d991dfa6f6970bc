package client

import (
	"fmt"
	"math"
	"time"

	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

const (
	// A playback keeps a saved state every so many turns, but no more than so many states.
	minTurnsPerKeyframe = 100
	maxKeyframes        = 64
	// maxPlaybackSteps keeps a frame short during a long seek, which then takes several.
	maxPlaybackSteps = 200
)

// Playback winds a game to any turn of a [Recording]. A replay holds only inputs, so that means playing them again.
// It has no goroutine and no clock, and is not safe for concurrent use.
type Playback struct {
	// Speed is 1 for the pace at which the match was played. A negative one runs backwards.
	Speed  float64
	Paused bool

	game      smooth.Game
	turns     []*wire.Turn
	interval  time.Duration
	keyframes [][]byte
	spacing   int

	played   int
	position float64 // The turn that is due, with its fraction.
	updated  bool
	last     time.Duration
}

// NewPlayback calls begin for the game in its first state, and stands at turn 0 with a Speed of 1.
func NewPlayback(recording *Recording, begin func(*wire.Start) smooth.Game) (*Playback, error) {
	t, err := terms.Parse(recording.Label)
	if err != nil {
		return nil, err
	}
	for i, turn := range recording.Turns {
		if int(turn.GetTurn()) != i+1 {
			return nil, fmt.Errorf("%w: the recording has turn %d where turn %d belongs", ErrMalformed, turn.GetTurn(), i+1)
		}
	}
	game := begin(recording.Start)
	return &Playback{
		Speed: 1, game: game, turns: recording.Turns, interval: t.Interval,
		keyframes: [][]byte{game.Save()}, spacing: max(minTurnsPerKeyframe, len(recording.Turns)/maxKeyframes+1),
	}, nil
}

// Length is the number of the last turn.
func (p *Playback) Length() uint32 { return uint32(len(p.turns)) }

// Turn is the last turn that the game has played.
func (p *Playback) Turn() uint32 { return uint32(p.played) }

// Seeking reports whether the game has yet to reach the turn that is due.
func (p *Playback) Seeking() bool { return p.played != p.target() }

// Fraction says how far, from 0 to 1, to draw from the state before the last step to the state after it.
func (p *Playback) Fraction() float64 { return p.position - math.Ceil(p.position) + 1 }

// Seek makes a turn the one that is due. The following updates take the game there, and time stands still meanwhile.
func (p *Playback) Seek(turn uint32) { p.position = float64(min(turn, p.Length())) }

func (p *Playback) target() int { return int(math.Ceil(p.position)) }

// Update does a frame's work; now is the time since any fixed moment. An error is one from the game's Load.
func (p *Playback) Update(now time.Duration) error {
	moved := p.Speed * float64(now-p.last) / float64(p.interval)
	if p.updated && !p.Paused && !p.Seeking() && !math.IsNaN(moved) {
		p.position = max(0, min(p.position+moved, float64(len(p.turns))))
	}
	p.updated, p.last = true, now

	// From before the target, so that a step leads up to it and there is motion to draw.
	target := p.target()
	keyframe := min(max(target-1, 0)/p.spacing, len(p.keyframes)-1)
	if from := keyframe * p.spacing; target < p.played || from > p.played {
		if err := p.game.Load(p.keyframes[keyframe]); err != nil {
			return fmt.Errorf("loading the state after turn %d: %w", from, err)
		}
		p.played = from
	}
	for _, turn := range p.turns[p.played:min(target, p.played+maxPlaybackSteps)] {
		p.game.Step(turn)
		if p.played++; p.played == len(p.keyframes)*p.spacing {
			p.keyframes = append(p.keyframes, p.game.Save())
		}
	}
	return nil
}
