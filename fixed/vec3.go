package fixed

import "math/bits"

// Vec3 is a point or a direction in space. It rounds and overflows as Vec does.
type Vec3 struct {
	X, Y, Z Num
}

// Add returns v + w, wrapping.
func (v Vec3) Add(w Vec3) Vec3 {
	return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z}
}

// Sub returns v − w, wrapping.
func (v Vec3) Sub(w Vec3) Vec3 {
	return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z}
}

// Scale returns v times a number.
func (v Vec3) Scale(by Num) Vec3 {
	return Vec3{v.X.Mul(by), v.Y.Mul(by), v.Z.Mul(by)}
}

// Dot returns the dot product. Its sign is right even when its size stops at Min or Max.
func (v Vec3) Dot(w Vec3) Num {
	x, y, z := int64(v.X)*int64(w.X), int64(v.Y)*int64(w.Y), int64(v.Z)*int64(w.Z)
	if rough := x/4 + y/4 + z/4; abs(rough) > 1<<48 {
		return saturate(rough) // Only such a sum can be too large for int64.
	}
	return saturate((x + y + z) / int64(One))
}

// Cross returns the cross product: the x axis crossed with the y axis is the z axis.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{Vec{v.Y, v.Z}.Cross(Vec{w.Y, w.Z}), Vec{v.Z, v.X}.Cross(Vec{w.Z, w.X}), Vec{v.X, v.Y}.Cross(Vec{w.X, w.Y})}
}

// Len returns the length, with no overflow in between.
func (v Vec3) Len() Num {
	return Vec3{}.Distance(v)
}

// Distance returns the distance to w, with no overflow in between.
func (v Vec3) Distance(w Vec3) Num {
	return saturate(root(v.square(w)))
}

// Within reports whether w is at most radius away. It is exact, and quicker than Distance.
func (v Vec3) Within(w Vec3, radius Num) bool {
	return radius >= 0 && v.square(w) <= uint64(radius)*uint64(radius)
}

// WithLen returns v stretched or shrunk to a length; One gives a unit vector. The zero vector stays as it is.
func (v Vec3) WithLen(length Num) Vec3 {
	return Vec3{}.heading(v, length)
}

// Toward returns the point that lies step from v on the way to target, or the target if it is that near.
func (v Vec3) Toward(target Vec3, step Num) Vec3 {
	if v.Within(target, step) {
		return target
	}
	return v.Add(v.heading(target, step))
}

// Lerp returns v at a share of 0 and w at One.
func (v Vec3) Lerp(w Vec3, share Num) Vec3 {
	return Vec3{v.X.Lerp(w.X, share), v.Y.Lerp(w.Y, share), v.Z.Lerp(w.Z, share)}
}

func (v Vec3) to(w Vec3) (x, y, z int64) {
	return int64(w.X) - int64(v.X), int64(w.Y) - int64(v.Y), int64(w.Z) - int64(v.Z)
}

// square is that of the distance, but stops at the square of one step more than Max.
func (v Vec3) square(w Vec3) uint64 {
	x, y, z := v.to(w)
	if max(abs(x), abs(y), abs(z)) > int64(Max) {
		return 1 << 62
	}
	return min(uint64(x*x)+uint64(y*y)+uint64(z*z), 1<<62)
}

func (v Vec3) heading(w Vec3, length Num) Vec3 {
	x, y, z := v.to(w)
	// At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
	spare := bits.LeadingZeros32(uint32(max(abs(x), abs(y), abs(z))))
	wide := Vec3{Num(x << spare / 4), Num(y << spare / 4), Num(z << spare / 4)}
	size := wide.Len()
	return Vec3{wide.X.MulDiv(length, size), wide.Y.MulDiv(length, size), wide.Z.MulDiv(length, size)}
}
