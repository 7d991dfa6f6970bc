package tiled

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
)

// maxCorners bounds the walls of a map, before its tiles are merged.
const maxCorners = 1 << 24

// sheet is a tile layer or an object layer, with what it takes from the groups around it.
type sheet struct {
	*layer
	names     []string // Its groups' and then its own.
	offset    point
	inherited properties
}

func flatten(layers []layer, around sheet) (sheets []*sheet, _ error) {
	for i := range layers {
		l := &layers[i]
		s := sheet{l, append(slices.Clip(around.names), l.Name), shift(l.OffsetX, l.OffsetY).of(around.offset), l.Properties.over(around.inherited)}
		switch l.kind() {
		case group:
			inner, err := flatten(l.Layers, s)
			if err != nil {
				return nil, err
			}
			sheets = append(sheets, inner...)
		case tileLayer, objectLayer:
			sheets = append(sheets, &s)
		case imageLayer:
		default: // Such as the editor's settings.
			if l.mayHoldWalls() {
				return nil, fmt.Errorf("layer %.80q: %.40q is not a kind of layer", s.path(), l.kind())
			}
		}
	}
	return sheets, nil
}

func (s *sheet) path() string { return strings.Join(s.names, "/") }

// isIn reports whether a name is the layer's, or that of a group around it.
func (s *sheet) isIn(name string) bool {
	return isNamed(s.path(), name) || slices.ContainsFunc(s.names, func(own string) bool { return isNamed(own, name) })
}

// reader gathers a map from its layers.
type reader struct {
	scope
	file       *mapFile
	grid       grid
	rule       rule
	everywhere bool // Things outside the solid layers may be solid.

	made      world.Map
	report    Report
	walls     []walls.Wall
	boxes     []box // Of tiles, to be merged.
	corners   int
	classes   map[string]bool // Those met, in lower case.
	spawnRank int
	tiled     [][2]int32 // Corners around an infinite map's tiles.
}

func read(path string, readFile func(string) ([]byte, error)) (*world.Map, Report, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, Report{}, err
	}
	r := reader{walls: []walls.Wall{}, classes: map[string]bool{}}
	if r.file, err = decodeMap(data); err != nil {
		return nil, Report{}, err
	}
	r.scope = scope{&files{readFile, map[string]*tileset{}, map[string]*template{}}, path, r.file.Tilesets}
	sheets, err := flatten(r.file.Layers, sheet{})
	if err != nil {
		return nil, Report{}, err
	}
	if err := r.gather(sheets); err != nil {
		return nil, Report{}, err
	}
	return new(r.made), r.report, nil
}

func (r *reader) gather(sheets []*sheet) (err error) {
	if r.grid, err = newGrid(r.file); err != nil {
		return err
	}
	if r.rule, err = chooseRule(r.file, sheets); err != nil {
		return err
	}
	r.everywhere, r.report.Rule, r.made.Properties = r.rule.looksEverywhere(sheets), r.rule.about, r.file.Properties
	var names []string
	for _, s := range sheets {
		if err := r.addLayer(s); err != nil {
			return fmt.Errorf("layer %.80q: %w", s.path(), err)
		}
		names = append(names, strconv.Quote(s.path()))
	}
	for _, b := range merge(r.boxes) {
		r.walls = append(r.walls, walls.Wall{Points: b.corners(), Height: b.height})
	}
	layers := cmp.Or(strings.Join(names, ", "), "none")
	for _, name := range r.rule.classes {
		if !namesALayer(name, sheets) && !r.classes[strings.ToLower(name)] {
			return fmt.Errorf(`the map's property "solid" lists %.40q, which no layer or class is named; its layers are %.1000s`, name, layers)
		}
	}
	if len(r.walls) == 0 && !r.rule.allowsNone {
		return fmt.Errorf("nothing is solid in its layers, which are %.1000s; %s", layers, howToMark)
	}
	if r.made.Walls, err = walls.New(r.walls); err != nil {
		return err
	}
	return r.measure()
}

func (r *reader) addLayer(s *sheet) error {
	solid, err := r.rule.takes("", s.inherited, false)
	if err != nil {
		return err
	}
	solid = solid || r.rule.layer(s)
	r.report.Layers = append(r.report.Layers, LayerReport{Name: s.path(), Tiles: s.kind() == tileLayer})
	count := &r.report.Layers[len(r.report.Layers)-1]
	if count.Tiles {
		return r.addTiles(s, solid, count)
	}
	for _, o := range s.Objects {
		err := r.addObject(s, o, solid, count)
		if err == nil {
			continue
		}
		if err = fmt.Errorf("object %d %.40q: %w", o.ID, orZero(o.Name), err); solid || r.everywhere {
			return err
		}
		r.report.Notes = append(r.report.Notes, fmt.Sprintf("layer %.80q: %v; it is no wall, so it is left out", s.path(), err))
	}
	return nil
}

func (r *reader) addTiles(s *sheet, solidLayer bool, count *LayerReport) error {
	rank, judged := spawnRank("", "", s.Name), solidLayer || r.everywhere
	if !judged && rank == noSpawn && !r.file.Infinite {
		return nil
	}
	if r.grid.Width <= 0 || r.grid.Height <= 0 {
		return s.eachCell(func(int, int, gid) error {
			return fmt.Errorf("the map's tiles are %g by %g", r.grid.Width, r.grid.Height)
		})
	}
	seen := map[gid]solidPart{}
	return s.eachCell(func(column, row int, id gid) (err error) {
		part, known := seen[id]
		if !known && judged {
			if part, err = r.judgeTile(s, id, solidLayer); err != nil {
				return err
			}
			seen[id] = part
		}
		place := r.grid.cell(column, row, s.offset)
		if r.file.Infinite || rank != noSpawn {
			corners, err := r.grid.outline.placed(place).corners()
			if err != nil {
				return err
			}
			r.tiled = boxAround(append(r.tiled, corners...)).corners()
			r.addSpawn(rank, middleOf(corners))
		}
		if count.All++; part.shapes != nil {
			count.Solid++
		}
		return r.addWalls(placeAll(part.shapes, place), part.height, true)
	})
}

// solidPart is what blocks of a tile, from its cell's corner.
type solidPart struct {
	shapes []shape
	height int32
}

func (r *reader) judgeTile(s *sheet, id gid, solidLayer bool) (part solidPart, err error) {
	t, err := r.stamp(id)
	if err != nil {
		return part, err
	}
	r.classes[strings.ToLower(strings.TrimSpace(t.Class))] = true
	if solid, err := r.rule.takes(t.Class, t.Properties, t.shapes != nil); err != nil || !solid && !solidLayer {
		return part, err
	}
	part.shapes = t.inCell(r.grid)
	part.height, err = heightIn(t.Properties.over(s.inherited))
	return part, err
}

func (r *reader) addObject(s *sheet, o object, solidLayer bool, count *LayerReport) error {
	count.All++
	o, home, err := r.instance(o)
	if err != nil {
		return err
	}
	outline, place, hasShapes := o.outline(), o.placing(r.grid.toScreen), false
	blocking := []shape{outline}
	if o.GID != 0 {
		t, err := home.stamp(o.GID)
		if err != nil {
			return err
		}
		o.Class, o.Properties = cmp.Or(o.Class, t.Class), o.Properties.over(t.Properties)
		outline, blocking = t.asObject(o.size(), r.grid)
		place, hasShapes = o.anchoring(r.grid.toScreen), t.shapes != nil
	}
	place = place.then(shift(s.offset.X, s.offset.Y), r.grid.toGround)
	made := world.Object{ID: o.ID, Name: orZero(o.Name), Class: o.Class, Layer: s.Name, Properties: o.Properties}
	if made.Points, err = outline.placed(place).corners(); err != nil {
		return err
	}
	position, err := shape{points: points{place.origin}}.corners()
	if err != nil {
		return err
	}
	if made.At = middleOf(position); made.Points != nil {
		made.At = middleOf(made.Points)
	}

	r.classes[strings.ToLower(strings.TrimSpace(o.Class))] = true
	solid, err := r.rule.takes(o.Class, o.Properties, hasShapes)
	if solid = solid || solidLayer; err == nil && solid {
		first := len(r.walls)
		var height int32
		if height, err = heightIn(o.Properties.over(s.inherited)); err == nil {
			err = r.addWalls(placeAll(blocking, place), height, false)
		}
		made.Solid = len(r.walls) > first
		for i := first; i < len(r.walls) && isNamed(o.Class, "door"); i++ {
			made.Name = cmp.Or(made.Name, strconv.Itoa(o.ID))
			r.walls[i].Door = made.Name
		}
	} else if isNamed(o.Class, "door") {
		r.report.Notes = append(r.report.Notes, fmt.Sprintf("layer %.80q: object %d %.40q is a door that is not solid, so it stops nobody", s.path(), o.ID, made.Name))
	}
	if made.Solid {
		count.Solid++
	} else {
		r.addSpawn(spawnRank(made.Name, made.Class, s.Name), made.At)
	}
	made.Area = !made.Solid && !outline.open && len(made.Points) > 2
	r.made.Objects = append(r.made.Objects, made)
	return err
}

// addWalls makes a wall of each polygon, and one with no thickness of each piece of a polyline.
func (r *reader) addWalls(shapes []shape, height int32, mergeable bool) error {
	for _, s := range shapes {
		corners, err := s.corners()
		if r.corners += len(corners); r.corners > maxCorners {
			err = fmt.Errorf("the walls have more than %d corners", maxCorners)
		}
		switch {
		case err != nil:
			return err
		case s.open:
			for i := 1; i < len(corners); i++ {
				r.walls = append(r.walls, walls.Wall{Points: [][2]int32{corners[i-1], corners[i]}, Height: height})
			}
		case mergeable && isBox(corners):
			b := boxAround(corners)
			r.boxes = append(r.boxes, box{b.low, b.high, height})
		case corners != nil:
			r.walls = append(r.walls, walls.Wall{Points: corners, Height: height})
		}
	}
	return nil
}

func (r *reader) addSpawn(rank int, at aoi.Point) {
	if rank > r.spawnRank {
		r.spawnRank, r.made.Spawns = rank, nil
	}
	if rank == r.spawnRank && rank != noSpawn {
		r.made.Spawns = append(r.made.Spawns, [2]int32{at.X, at.Y})
	}
}

// measure sets the bounds. An infinite map reaches as far as what is on it.
func (r *reader) measure() (err error) {
	corners := r.tiled
	if f := r.file; (corners == nil || !f.Infinite) && min(f.Width, f.Height, f.TileWidth, f.TileHeight) > 0 {
		if corners, err = r.grid.extent(f.Width, f.Height).corners(); err != nil {
			return fmt.Errorf("its size: %w", err)
		}
	}
	if corners == nil {
		return nil
	}
	if r.file.Infinite {
		for _, o := range r.made.Objects {
			corners = append(append(corners, o.Points...), [2]int32{o.At.X, o.At.Y})
		}
	}
	b := boxAround(corners)
	r.made.Bounds = [4]int32{b.low[0], b.low[1], b.high[0], b.high[1]}
	return nil
}

func middleOf(corners [][2]int32) aoi.Point {
	b := boxAround(corners)
	return aoi.Point{X: (b.low[0] + b.high[0]) / 2, Y: (b.low[1] + b.high[1]) / 2}
}

func heightIn(p properties) (int32, error) {
	text, given := p.get("height")
	if !given {
		return 0, nil
	}
	height, err := strconv.ParseFloat(text, 64)
	if inRange := height >= 0 && height <= farthest; err != nil || !inRange {
		return 0, fmt.Errorf("height: %.40q is not a number from 0 to %d", text, farthest)
	}
	return int32(math.Ceil(height)), nil
}
