package aoi

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// body is what the scan of all pairs knows about an entity.
type body struct {
	id     int
	radius int32
}

type pair [2]int

func pairOf(a, b *Entity[body]) pair {
	return pair{min(a.Value.id, b.Value.id), max(a.Value.id, b.Value.id)}
}

// trial drives a grid at random, beside a plain list of its entities.
type trial struct {
	*testing.T
	random   *rand.Rand
	grid     *Grid[body]
	entities []*Entity[body]
	inSight  map[pair]bool // According to the events.
}

func TestGridEqualsAScanOfAllPairs(t *testing.T) {
	for seed, shape := range [][2]int32{{1, 0}, {7, 0}, {100, 30}, {1000, 2500}, {1 << 29, 0}, {math.MaxInt32, math.MaxInt32}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			tr := &trial{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), inSight: map[pair]bool{}}
			tr.grid = New[body](shape[0], shape[1])
			tr.grid.OnEnter, tr.grid.OnLeave = tr.expect(false), tr.expect(true)
			for step := range 600 {
				if tr.change(step); step%10 == 0 {
					tr.checkSight()
					tr.checkWithin()
					tr.checkOverlaps()
				}
			}
		})
	}
}

func (tr *trial) expect(inSight bool) func(a, b *Entity[body]) {
	return func(a, b *Entity[body]) {
		if tr.inSight[pairOf(a, b)] != inSight {
			tr.Fatalf("pair %v got the same event twice", pairOf(a, b))
		}
		if tr.inSight[pairOf(a, b)] = true; inSight {
			delete(tr.inSight, pairOf(a, b))
		}
	}
}

// length is up to a few cells, or now and then anything.
func (tr *trial) length() int32 {
	if tr.random.IntN(10) == 0 {
		return tr.random.Int32()
	}
	return tr.random.Int32N(int32(min(3*tr.grid.size, math.MaxInt32)))
}

// point is near the origin, or near a corner of the plane and so wrapped to any of the four.
func (tr *trial) point() Point {
	base := []int32{0, 0, math.MaxInt32}[tr.random.IntN(3)]
	return Point{base + tr.length() - tr.length(), base + tr.length() - tr.length()}
}

func (tr *trial) change(step int) {
	switch roll := tr.random.IntN(100); {
	case roll < 15 || len(tr.entities) == 0:
		tr.entities = append(tr.entities, tr.grid.Add(body{step, tr.length() - 1}, tr.point()))
	case roll < 23:
		i := tr.random.IntN(len(tr.entities))
		tr.grid.Remove(tr.entities[i])
		tr.entities = slices.Delete(tr.entities, i, i+1)
	default:
		tr.grid.Move(tr.entities[tr.random.IntN(len(tr.entities))], tr.point())
	}
}

func (tr *trial) checkSight() {
	want := map[pair]bool{}
	for _, a := range tr.entities {
		if tr.grid.margin == 0 && float64(a.cell.X) != math.Floor(float64(a.at.X)/float64(tr.grid.size)) {
			tr.Fatalf("%v is not in cell %v", a.at, a.cell)
		}
		tr.checkQuery("Around", tr.grid.Around(a.Cell()), func(b *Entity[body]) bool {
			sees := math.Hypot(float64(a.cell.X)-float64(b.cell.X), float64(a.cell.Y)-float64(b.cell.Y)) < 2
			if sees && a != b {
				want[pairOf(a, b)] = true
			}
			return sees
		})
	}
	if !maps.Equal(tr.inSight, want) {
		tr.Fatalf("the events say %v, the scan %v", tr.inSight, want)
	}
}

func (tr *trial) checkWithin() {
	for _, radius := range []int64{-1, 0, int64(tr.length()), int64(tr.length()), 1 << 32, math.MaxInt64} {
		centre := tr.point()
		tr.checkQuery("Within", tr.grid.Within(centre, radius), func(e *Entity[body]) bool {
			return slowlyWithin(centre, e.Position(), radius)
		})
	}
}

func (tr *trial) checkQuery(name string, query iter.Seq[*Entity[body]], wanted func(*Entity[body]) bool) {
	got := slices.SortedFunc(query, func(a, b *Entity[body]) int { return a.Value.id - b.Value.id })
	want := slices.DeleteFunc(slices.Clone(tr.entities), func(e *Entity[body]) bool { return !wanted(e) })
	if !slices.Equal(got, want) {
		tr.Fatalf("%s gave %d entities, the scan %d", name, len(got), len(want))
	}
}

func (tr *trial) checkOverlaps() {
	got, want := map[pair]int{}, map[pair]int{}
	for larger, smaller := range tr.grid.Overlaps(func(b body) int32 { return b.radius }) {
		if got[pairOf(larger, smaller)]++; larger.Value.radius < smaller.Value.radius {
			tr.Fatalf("%v came before %v", larger.Value, smaller.Value)
		}
	}
	for i, a := range tr.entities {
		for _, b := range tr.entities[:i] {
			ra, rb := int64(a.Value.radius), int64(b.Value.radius)
			if min(ra, rb) >= 0 && slowlyWithin(a.at, b.at, ra+rb) {
				want[pairOf(a, b)] = 1
			}
		}
	}
	if !maps.Equal(got, want) {
		tr.Fatalf("Overlaps gave %v, the scan %v", got, want)
	}
}

func slowlyWithin(a, b Point, distance int64) bool {
	square := func(n int64) *big.Int { return new(big.Int).Mul(big.NewInt(n), big.NewInt(n)) }
	sum := new(big.Int).Add(square(int64(a.X)-int64(b.X)), square(int64(a.Y)-int64(b.Y)))
	return distance >= 0 && sum.Cmp(square(distance)) <= 0
}
