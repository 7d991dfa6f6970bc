package walls

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// saveVersion begins a saved Space. All of it is zigzag varints, in the order of Save.
const saveVersion = 1

// Save gives its bodies, their orders and paths, and its doors. The bytes are the same in every language.
func (s *Space) Save() []byte {
	data := make([]byte, 0, 16+48*len(s.bodies))
	put := func(numbers ...int64) {
		for _, n := range numbers {
			data = binary.AppendVarint(data, n)
		}
	}
	open := s.walls.Open()
	put(saveVersion, s.steps, s.debt, int64(s.served), int64(len(open)))
	for _, door := range open {
		put(int64(door))
	}
	put(int64(len(s.bodies)))
	for _, b := range s.bodies {
		var flags int64
		for i, flag := range [...]bool{b.Fixed, b.lost, b.resting, b.caught, b.short} {
			if flag {
				flags |= 1 << i
			}
		}
		put(int64(b.id), flags, int64(b.At.X), int64(b.At.Y), int64(b.Radius), int64(b.Z), int64(b.Ignores), int64(b.Layer), int64(b.Speed))
		put(b.fraction.x, b.fraction.y, b.velocity.x, b.velocity.y, int64(b.dash.X), int64(b.dash.Y), int64(b.dashSteps))
		put(int64(b.order.Kind), int64(b.order.Goal.X), int64(b.order.Goal.Y), int64(b.order.Target), int64(b.order.Within))
		put(b.record, b.stalled, b.side, int64(len(b.path)))
		for _, point := range b.path {
			put(int64(point.X), int64(point.Y))
		}
	}
	return data
}

// Load replaces all that Save gives, so find its bodies anew. No bytes at all are a new Space. After an error, nothing has changed.
func (s *Space) Load(data []byte) error {
	if len(data) == 0 {
		data = NewSpace(nil, 1).Save()
	}
	r := reader{data: data}
	if version := r.count(); version != saveVersion && !r.failed {
		return fmt.Errorf("walls: the saved space has version %d, and this release reads %d", version, saveVersion)
	}
	steps, debt, served := r.count(), r.count(), r.uint32()
	open := make([]int32, r.length())
	for i := range open {
		open[i] = r.int32()
	}
	var bodies []*Body
	for i := r.length(); i > 0 && !r.failed; i-- {
		b := r.body()
		r.failed = r.failed || len(bodies) > 0 && b.id <= bodies[len(bodies)-1].id
		bodies = append(bodies, b)
	}
	if r.failed || len(r.data) > 0 {
		return errors.New("walls: the saved space is damaged")
	}
	s.steps, s.debt, s.served, s.walls, s.bodies = steps, debt, served, s.walls.WithOpen(open), bodies
	return nil
}

type reader struct {
	data   []byte
	failed bool
}

func (r *reader) between(low, high int64) int64 {
	n, size := binary.Varint(r.data)
	if r.failed = r.failed || size <= 0 || n < low || n > high; r.failed {
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *reader) count() int64   { return r.between(0, 1<<50) }
func (r *reader) length() int64  { return r.between(0, int64(len(r.data))) }
func (r *reader) int32() int32   { return int32(r.between(math.MinInt32, math.MaxInt32)) }
func (r *reader) uint32() uint32 { return uint32(r.between(0, math.MaxUint32)) }
func (r *reader) point() Point   { return Point{X: r.int32(), Y: r.int32()} }

func (r *reader) vector(limit int64) vector {
	return vector{r.between(-limit, limit), r.between(-limit, limit)}
}

func (r *reader) body() *Body {
	b := &Body{id: r.uint32()}
	flags := r.between(0, 31)
	b.Fixed, b.lost, b.resting, b.caught, b.short = flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0, flags&16 != 0
	b.Circle, b.Layer, b.Speed = Circle{r.point(), r.int32(), r.int32(), r.uint32()}, r.int32(), r.int32()
	b.fraction, b.velocity, b.dash, b.dashSteps = r.vector(fine/2), r.vector(2*maxSpeed*fine), r.point(), r.int32()
	b.order = Order{OrderKind(r.between(0, int64(Chasing))), r.point(), r.uint32(), r.int32()}
	b.record, b.stalled, b.side = r.count(), r.count(), r.between(-1, 1)
	path := make([]Point, r.length())
	for i := range path {
		path[i] = r.point()
	}
	b.follow(path)
	return b
}
