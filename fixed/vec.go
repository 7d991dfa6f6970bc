package fixed

import "math/bits"

// Vec is a point or a direction in the plane.
type Vec struct {
	X, Y Num
}

// Add returns v + w, wrapping.
func (v Vec) Add(w Vec) Vec {
	return Vec{v.X + w.X, v.Y + w.Y}
}

// Sub returns v − w, wrapping.
func (v Vec) Sub(w Vec) Vec {
	return Vec{v.X - w.X, v.Y - w.Y}
}

// Scale returns v times a number.
func (v Vec) Scale(by Num) Vec {
	return Vec{v.X.Mul(by), v.Y.Mul(by)}
}

// Dot returns the dot product. Its sign is right even when its size stops at Min or Max.
func (v Vec) Dot(w Vec) Num {
	if corner := (Vec{Min, Min}); v == corner && w == corner {
		return Max // The one sum that int64 cannot hold.
	}
	return saturate((int64(v.X)*int64(w.X) + int64(v.Y)*int64(w.Y)) / int64(One))
}

// Cross returns the cross product: positive when the shorter way from v to w leads from the x axis
// toward the y axis.
func (v Vec) Cross(w Vec) Num {
	return saturate((int64(v.X)*int64(w.Y) - int64(v.Y)*int64(w.X)) / int64(One))
}

// Len returns the length, with no overflow in between.
func (v Vec) Len() Num {
	return Vec{}.Distance(v)
}

// Distance returns the distance to w, with no overflow in between.
func (v Vec) Distance(w Vec) Num {
	x, y := v.to(w)
	if max(abs(x), abs(y)) > int64(Max) {
		return Max
	}
	return saturate(root(uint64(x*x + y*y)))
}

// Within reports whether w is at most radius away. It is exact, and quicker than Distance.
func (v Vec) Within(w Vec, radius Num) bool {
	x, y := v.to(w)
	r := int64(radius)
	return abs(x) <= r && abs(y) <= r && x*x+y*y <= r*r
}

// WithLen returns v stretched or shrunk to a length; One gives a unit vector. The zero vector
// stays as it is.
func (v Vec) WithLen(length Num) Vec {
	return along(int64(v.X), int64(v.Y), length)
}

// Toward returns the point that lies step from v on the way to target, or the target if it is that near.
func (v Vec) Toward(target Vec, step Num) Vec {
	if v.Within(target, step) {
		return target
	}
	x, y := v.to(target)
	return v.Add(along(x, y, step))
}

// Lerp returns v at a share of 0 and w at One.
func (v Vec) Lerp(w Vec, share Num) Vec {
	return Vec{v.X.Lerp(w.X, share), v.Y.Lerp(w.Y, share)}
}

// Angle returns the angle from the x axis, as Atan2 gives it.
func (v Vec) Angle() Num {
	return Atan2(v.Y, v.X)
}

// Rotate returns v turned by an angle, from the x axis toward the y axis.
func (v Vec) Rotate(by Num) Vec {
	turn := Vec{Sin(by), Cos(by)}
	return Vec{v.Cross(turn), v.Dot(turn)}
}

func (v Vec) to(w Vec) (x, y int64) {
	return int64(w.X) - int64(v.X), int64(w.Y) - int64(v.Y)
}

func along(x, y int64, length Num) Vec {
	if x == 0 && y == 0 {
		return Vec{}
	}
	// At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
	spare := bits.LeadingZeros32(uint32(max(abs(x), abs(y))))
	wide := Vec{Num(x << spare / 4), Num(y << spare / 4)}
	size := wide.Len()
	return Vec{wide.X.MulDiv(length, size), wide.Y.MulDiv(length, size)}
}
