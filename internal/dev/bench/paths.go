package bench

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/douki/douki/sync/walls"
)

const (
	tileSide, mapTiles = 32, 96
	mapSide            = tileSide * mapTiles
	walkerRadius       = 12
	journeysPerMap     = 300
)

// terrain is a map of tiles, and journeys between random places on it that can be reached from each other.
type terrain struct {
	Name   string
	Side   int32
	Radius int32
	// Walls and Floors are tiles merged into boxes: min x, min y, max x, max y.
	Walls, Floors [][4]int32
	Journeys      [][2]walls.Point
}

type tileSet [mapTiles][mapTiles]bool

func (t *tileSet) fill(x, y, width, height int, solid bool) {
	for row := y; row < min(y+height, mapTiles); row++ {
		for column := x; column < min(x+width, mapTiles); column++ {
			t[row][column] = solid
		}
	}
}

// boxes merges the tiles that are solid, or those that are not. It works on a copy.
func (t tileSet) boxes(solid bool) (boxes [][4]int32) {
	for y := range mapTiles {
		for x := range mapTiles {
			right, bottom := x, y
			for right < mapTiles && t[y][right] == solid {
				right++
			}
			for right > x && bottom < mapTiles && !slices.Contains(t[bottom][x:right], !solid) {
				bottom++
			}
			if t.fill(x, y, right-x, bottom-y, !solid); right > x {
				boxes = append(boxes, [4]int32{int32(x) * tileSide, int32(y) * tileSide, int32(right) * tileSide, int32(bottom) * tileSide})
			}
		}
	}
	return boxes
}

// terrains are of three kinds, since a search that suits open ground may not suit corridors.
func terrains() []terrain {
	random := rand.New(rand.NewPCG(1, 1))
	var town, forest, dungeon tileSet
	for range 140 {
		town.fill(random.IntN(mapTiles), random.IntN(mapTiles), 2+random.IntN(6), 2+random.IntN(6), true)
	}
	for range 600 {
		forest.fill(random.IntN(mapTiles), random.IntN(mapTiles), 1, 1, true)
	}
	dungeon.fill(0, 0, mapTiles, mapTiles, true)
	const pitch = 12
	for y := 0; y < mapTiles; y += pitch {
		for x := 0; x < mapTiles; x += pitch {
			dungeon.fill(x+1+random.IntN(2), y+1+random.IntN(2), 7+random.IntN(3), 7+random.IntN(3), false)
			if random.IntN(10) < 7 {
				dungeon.fill(x+4, y+2+random.IntN(5), pitch, 2, false)
			}
			if random.IntN(10) < 7 {
				dungeon.fill(x+2+random.IntN(5), y+4, 1, pitch, false)
			}
		}
	}
	return []terrain{newTerrain("town", &town, random), newTerrain("forest", &forest, random), newTerrain("dungeon", &dungeon, random)}
}

func newTerrain(name string, tiles *tileSet, random *rand.Rand) terrain {
	t := terrain{Name: name, Side: mapSide, Radius: walkerRadius, Walls: tiles.boxes(true), Floors: tiles.boxes(false)}
	// The tiles say which places are joined, so that the kit has no say in which journeys it gets.
	var regions [mapTiles][mapTiles]int
	var flood func(x, y, region int)
	flood = func(x, y, region int) {
		if min(x, y) >= 0 && max(x, y) < mapTiles && !tiles[y][x] && regions[y][x] == 0 {
			regions[y][x] = region
			for _, step := range [][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
				flood(x+step[0], y+step[1], region)
			}
		}
	}
	place := func() (walls.Point, int) {
		x, y := random.IntN(mapTiles), random.IntN(mapTiles)
		flood(x, y, 1+y*mapTiles+x)
		return walls.Point{X: int32(x*tileSide + 13 + random.IntN(7)), Y: int32(y*tileSide + 13 + random.IntN(7))}, regions[y][x]
	}
	for len(t.Journeys) < journeysPerMap {
		from, region := place()
		if to, other := place(); region != 0 && region == other {
			t.Journeys = append(t.Journeys, [2]walls.Point{from, to})
		}
	}
	return t
}

// pathLengths gives the mean length of the kit's paths, and of the shortest. A path that does not arrive is endless.
func (t terrain) pathLengths() (ours, shortest float64, err error) {
	var list []walls.Wall
	for _, b := range t.Walls {
		list = append(list, walls.Wall{Points: [][2]int32{{b[0], b[1]}, {b[2], b[1]}, {b[2], b[3]}, {b[0], b[3]}}})
	}
	m, err := walls.New(list)
	m = m.Within([4]int32{0, 0, t.Side, t.Side})
	full := newFullSearch(t.Walls)
	for _, journey := range t.Journeys {
		path, at := m.Path(walls.Circle{At: journey[0], Radius: t.Radius}, journey[1]), spot(journey[0].X, journey[0].Y)
		if shortest += full.shortest(at, spot(journey[1].X, journey[1].Y)); !path.Reaches {
			ours = math.Inf(1)
		}
		for _, next := range path.Points {
			ours, at = ours+cmplx.Abs(spot(next.X, next.Y)-at), spot(next.X, next.Y)
		}
	}
	return ours / journeysPerMap, shortest / journeysPerMap, err
}

func spot(x, y int32) complex128 { return complex(float64(x), float64(y)) }

// fullSearch shares nothing with the kit: it is Dijkstra's search, in floats, over every clear line between points round the corners.
// Those lie on the walker's circle, so their chords cut it a little, and its lengths err on the short side.
type fullSearch struct {
	boxes [][4]int32
	// outward is the direction from each point's corner.
	points, outward []complex128
	links           [][]int
}

// arcStep is the angle between two points round a corner.
const arcStep = math.Pi / 16

func newFullSearch(boxes [][4]int32) *fullSearch {
	f := &fullSearch{boxes: boxes}
	for _, b := range boxes {
		for quarter, corner := range []complex128{spot(b[2], b[3]), spot(b[0], b[3]), spot(b[0], b[1]), spot(b[2], b[1])} {
			for step := range 9 {
				outward := cmplx.Rect(1, float64(8*quarter+step)*arcStep)
				p := corner + walkerRadius*outward
				if min(real(p), imag(p), mapSide-real(p), mapSide-imag(p)) >= walkerRadius && f.clear(p, p) {
					f.points, f.outward = append(f.points, p), append(f.outward, outward)
				}
			}
		}
	}
	f.links = make([][]int, len(f.points))
	for i, p := range f.points {
		for j, q := range f.points[:i] {
			if f.grazes(i, q) && f.grazes(j, p) && f.clear(p, q) {
				f.links[i], f.links[j] = append(f.links[i], j), append(f.links[j], i)
			}
		}
	}
	return f
}

func dot(a, b complex128) float64 { return real(a)*real(b) + imag(a)*imag(b) }

// grazes holds of every line of a shortest path, since it would otherwise be shorter for not bending there.
func (f *fullSearch) grazes(i int, other complex128) bool {
	line := other - f.points[i]
	across := dot(line, f.outward[i])
	return across*across <= arcStep*arcStep/2*dot(line, line)
}

func (f *fullSearch) clear(p, q complex128) bool {
	const least = walkerRadius * (1 - arcStep*arcStep/4)
	near := func(point, a, b complex128) bool {
		if a != b {
			a += (b - a) * complex(min(max(dot(point-a, b-a)/dot(b-a, b-a), 0), 1), 0)
		}
		return dot(point-a, point-a) < least*least
	}
	side := func(point, a, b complex128) float64 { return dot(point-a, (b-a)*1i) }
	left, top, right, bottom := min(real(p), real(q))-least, min(imag(p), imag(q))-least, max(real(p), real(q))+least, max(imag(p), imag(q))+least
	for _, box := range f.boxes {
		if float64(box[0]) > right || float64(box[1]) > bottom || float64(box[2]) < left || float64(box[3]) < top {
			continue
		}
		corners := [5]complex128{spot(box[0], box[1]), spot(box[2], box[1]), spot(box[2], box[3]), spot(box[0], box[3]), spot(box[0], box[1])}
		for i, a := range corners[:4] {
			if b := corners[i+1]; side(p, a, b)*side(q, a, b) < 0 && side(a, p, q)*side(b, p, q) < 0 || near(a, p, q) || near(p, a, b) || near(q, a, b) {
				return false
			}
		}
	}
	return true
}

func (f *fullSearch) shortest(from, to complex128) float64 {
	if f.clear(from, to) {
		return cmplx.Abs(to - from)
	}
	type visit struct {
		point int
		cost  float64
	}
	var queue []visit // The cheapest is last.
	costs, best := slices.Repeat([]float64{math.Inf(1)}, len(f.points)), math.Inf(1)
	reach := func(point int, cost float64) {
		if cost < costs[point] {
			at, _ := slices.BinarySearchFunc(queue, cost, func(v visit, cost float64) int { return cmp.Compare(cost, v.cost) })
			queue, costs[point] = slices.Insert(queue, at, visit{point, cost}), cost
		}
	}
	for i, p := range f.points {
		if f.grazes(i, from) && f.clear(from, p) {
			reach(i, cmplx.Abs(p-from))
		}
	}
	for len(queue) > 0 && queue[len(queue)-1].cost < best {
		v := queue[len(queue)-1]
		p := f.points[v.point]
		if queue = queue[:len(queue)-1]; v.cost > costs[v.point] {
			continue
		}
		if total := v.cost + cmplx.Abs(to-p); total < best && f.grazes(v.point, to) && f.clear(p, to) {
			best = total
		}
		for _, next := range f.links[v.point] {
			reach(next, v.cost+cmplx.Abs(f.points[next]-p))
		}
	}
	return best
}
