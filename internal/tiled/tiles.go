package tiled

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// files reads the tilesets and templates that a map refers to, each once and only when it is needed.
type files struct {
	read      func(path string) ([]byte, error)
	tilesets  map[string]*tileset
	templates map[string]*template
}

// scope is a file, with the tilesets that its gids refer to.
type scope struct {
	*files
	path string
	sets []*tileset
}

func (s scope) resolve(reference string) string {
	if reference = strings.ReplaceAll(reference, `\`, "/"); filepath.IsAbs(reference) {
		return reference
	}
	return filepath.Join(filepath.Dir(s.path), reference)
}

func open[T any](s scope, cache map[string]*T, reference string) (*T, error) {
	path := s.resolve(reference)
	if cache[path] == nil {
		data, err := s.read(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing; put it there, or embed it in the map", path)
		} else if err != nil {
			return nil, err
		}
		file := new(T)
		if err := decode(toUTF8(data), file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		cache[path] = file
	}
	return cache[path], nil
}

// stamp is a tile as one gid uses it.
type stamp struct {
	tile
	set    *tileset
	flags  gid
	shapes []shape // In its image.
}

func (s scope) stamp(id gid) (_ *stamp, err error) {
	var entry *tileset
	for _, set := range s.sets {
		if set != nil && set.FirstGID <= id&^flags && (entry == nil || set.FirstGID > entry.FirstGID) {
			entry = set
		}
	}
	if entry == nil {
		return nil, fmt.Errorf("tile %d is in no tileset", id&^flags)
	}
	t := &stamp{set: entry, flags: id & flags}
	if entry.Source != "" {
		if t.set, err = open(s, s.tilesets, entry.Source); err == nil && t.set.TileWidth == 0 {
			err = fmt.Errorf("%s is not one", s.resolve(entry.Source))
		}
		if err != nil {
			return nil, fmt.Errorf("tileset: %w", err)
		}
		s.path = s.resolve(entry.Source)
	}
	local := id&^flags - entry.FirstGID
	t.tile = t.set.Tiles[local]
	t.Class, t.Properties = cmp.Or(t.Class, t.Type), t.Properties.over(t.set.TileProperties[local])
	t.Width = cmp.Or(t.Width, t.Image.Width, t.ImageWidth, t.set.TileWidth)
	t.Height = cmp.Or(t.Height, t.Image.Height, t.ImageHeight, t.set.TileHeight)
	if err := t.readShapes(s); err != nil {
		return nil, fmt.Errorf("tile %d of %s: %w", local, filepath.Base(s.path), err)
	}
	return t, nil
}

func (t *stamp) readShapes(s scope) error {
	toImage := shift(0, 0)
	if grid := t.set.Grid; grid.Orientation == "isometric" && grid.Height > 0 {
		toImage = isometric(grid.size).then(shift(grid.Width/2, t.Height-grid.Height))
	}
	for _, o := range t.Shapes.Objects {
		o, _, err := s.instance(o)
		if err == nil && o.GID != 0 {
			err = errors.New("a tile cannot be the shape of a tile; draw a polygon")
		}
		if err != nil {
			return fmt.Errorf("object %d: %w", o.ID, err)
		}
		if outline := o.outline(); outline.points != nil {
			t.shapes = append(t.shapes, outline.placed(o.placing(toImage).then(shift(t.Shapes.OffsetX, t.Shapes.OffsetY))))
		}
	}
	return nil
}

// fit takes the tile's image to a rectangle whose middle is the origin, flipped as its gid says.
func (t *stamp) fit(into size, hexagonal bool) placing {
	x, y := into.Width/t.Width, into.Height/t.Height
	if t.set.FillMode == "preserve-aspect-fit" {
		x, y = min(x, y), min(x, y)
	}
	step := func(flag gid, p placing) placing {
		if t.flags&flag == 0 {
			return shift(0, 0)
		}
		return p
	}
	centred, flips := shift(-t.Width/2, -t.Height/2).then(scale(x, y)), step(flipsX, scale(-1, 1)).then(step(flipsY, scale(1, -1)))
	offset := shift(t.set.TileOffset.X*x, t.set.TileOffset.Y*y)
	if hexagonal {
		return centred.then(flips, step(flipsDiagonally, turn(60)), step(turns120, turn(120)), offset)
	}
	keepCorner := (into.Height - into.Width) / 2 // Its bottom left stays where it was.
	return centred.then(step(flipsDiagonally, transpose), flips, step(flipsDiagonally, shift(keepCorner, keepCorner)), offset)
}

// inCell gives what is solid of the tile, from the corner of a cell.
func (t *stamp) inCell(g grid) []shape {
	if t.shapes == nil {
		return []shape{g.outline}
	}
	drawn := t.size
	if t.set.TileRenderSize == "grid" {
		drawn = g.size
	}
	return placeAll(t.shapes, t.fit(drawn, g.hexagonal).then(shift(drawn.Width/2, g.Height-drawn.Height/2)))
}

// asObject gives a tile object's rectangle and what is solid of it, on the screen and from its position.
func (t *stamp) asObject(drawn size, g grid) (outline shape, solid []shape) {
	drawn = size{cmp.Or(drawn.Width, t.Width), cmp.Or(drawn.Height, t.Height)}
	alignment := t.set.ObjectAlignment
	if alignment == "" || alignment == "unspecified" {
		if alignment = "bottomleft"; g.isometric {
			alignment = "bottom"
		}
	}
	side := func(less, more string) float64 {
		if strings.Contains(alignment, less) {
			return 0.5
		} else if strings.Contains(alignment, more) {
			return -0.5
		}
		return 0
	}
	place := t.fit(drawn, g.hexagonal).then(shift(side("left", "right")*drawn.Width, side("top", "bottom")*drawn.Height))
	if outline = rectangle(t.Width, t.Height).placed(place); t.shapes == nil {
		return outline, []shape{outline}
	}
	return outline, placeAll(t.shapes, place)
}

func placeAll(shapes []shape, t placing) (placed []shape) {
	for _, s := range shapes {
		placed = append(placed, s.placed(t))
	}
	return placed
}

// instance fills an object in from its template, and gives the scope of its gid.
func (s scope) instance(o object) (object, scope, error) {
	if o.Class = cmp.Or(o.Class, o.Type); o.Template == "" {
		return o, s, nil
	}
	t, err := open(s, s.templates, o.Template)
	if err == nil && t.Object == nil {
		err = fmt.Errorf("%s is not one", s.resolve(o.Template))
	}
	if err != nil {
		return o, s, fmt.Errorf("template: %w", err)
	}
	base := t.Object
	if o.GID == 0 {
		o.GID, s = base.GID, scope{s.files, s.resolve(o.Template), []*tileset{t.Tileset}}
	}
	o.Name, o.Class, o.form = cmp.Or(o.Name, base.Name), cmp.Or(o.Class, base.Class, base.Type), cmp.Or(o.form, base.form)
	o.Width, o.Height, o.Rotation = cmp.Or(o.Width, base.Width), cmp.Or(o.Height, base.Height), cmp.Or(o.Rotation, base.Rotation)
	o.Properties = o.Properties.over(base.Properties)
	return o, s, nil
}

func orZero[T any](value *T) T { return *cmp.Or(value, new(T)) }

func (o object) size() size { return size{orZero(o.Width), orZero(o.Height)} }

// outline is from the object's position. It has no points for a point, a text, or the speck that a stray click leaves.
func (o object) outline() shape {
	switch w, h := orZero(o.Width), orZero(o.Height); {
	case o.Polygon != nil:
		return shape{points: *o.Polygon}
	case o.Polyline != nil:
		return shape{*o.Polyline, true}
	case bool(o.Point || o.Text) || w == 0 && h == 0:
		return shape{}
	case bool(o.Ellipse):
		return rounded(w, h, w/2, h/2)
	case bool(o.Capsule):
		return rounded(w, h, min(w, h)/2, min(w, h)/2)
	default:
		return rectangle(w, h)
	}
}

// placing takes the object's outline to the screen.
func (o object) placing(toScreen placing) placing {
	return placing{x: toScreen.x, y: toScreen.y}.then(o.anchoring(toScreen))
}

// anchoring turns what is drawn from the object's position, and puts it there.
func (o object) anchoring(toScreen placing) placing {
	at := toScreen.of(point{o.X, o.Y})
	return turn(orZero(o.Rotation)).then(shift(at.X, at.Y))
}
