package smooth

import (
	"math"
	"time"
)

// An error that has been eased down to this many units is gone.
const easedOutUnits = 0.01

// Easing says what the player sees when a prediction turns out wrong.
type Easing struct {
	Ignore   float64       // Errors stay unseen until they add up to more than this many units.
	Snap     float64       // One of more than this many is a teleport, and is shown at once.
	HalfLife time.Duration // One in between halves this often.
}

// DefaultEasing suits a world with the default max_speed of 500. Scale its distances with yours.
func DefaultEasing() Easing {
	return Easing{Ignore: 5, Snap: 500, HalfLife: 80 * time.Millisecond}
}

// drift is how far from its prediction an entity is being drawn.
type drift struct {
	Easing
	offset Point
	fading bool
	// excused is how much of the offset is a dash, which is no teleport however long it is.
	excused float64
	now     time.Duration
}

// absorb keeps the entity where it is on screen, though its prediction has jumped.
func (d *drift) absorb(from, to Point, now time.Duration) {
	d.offset = d.at(now).plus(from.minus(to))
	switch size := d.offset.length(); {
	case size > d.Snap+d.excused:
		d.clear()
	case size > d.Ignore:
		d.fading = true
	}
}

// excuse comes before absorbing a dash.
func (d *drift) excuse(from, to Point) { d.excused = d.offset.length() + from.minus(to).length() }

func (d *drift) at(now time.Duration) Point {
	if d.fading && now > d.now {
		d.offset = d.offset.times(math.Exp2(-(now - d.now).Seconds() / d.HalfLife.Seconds()))
		if d.offset.length() < easedOutUnits {
			d.clear()
		}
	}
	d.now = max(d.now, now)
	return d.offset
}

func (d *drift) clear() {
	d.offset, d.fading, d.excused = Point{}, false, 0
}
