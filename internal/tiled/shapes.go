package tiled

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/douki/douki/sync/walls"
)

// farthest is the limit of package walls, checked here so that the error can name the object.
const farthest = 1 << 24

// inherited is what a layer takes from the groups around it.
type inherited struct {
	x, y   float64
	solid  bool
	height int32
}

// gathering is the walls found so far.
type gathering struct {
	walls               []walls.Wall
	objectLayer, tiling bool // Whether a solid layer of each kind was met.
}

func parse(data []byte, extension string) (*walls.Map, error) {
	root, err := decode(data, extension)
	if err != nil {
		return nil, err
	}
	g := gathering{walls: []walls.Wall{}}
	if err := g.addLayers(root.Layers, inherited{}); err != nil {
		return nil, err
	}
	if g.tiling && !g.objectLayer {
		return nil, errors.New(`"walls" is a tile layer, which is not supported; draw the walls in an object layer of that name`)
	}
	return walls.New(g.walls)
}

func (g *gathering) addLayers(layers []layer, around inherited) (err error) {
	for _, l := range layers {
		own := inherited{around.x + l.OffsetX, around.y + l.OffsetY, around.solid || isNamed(l.Name, "walls"), around.height}
		if own.solid {
			own.height, err = heightIn(l.Properties, around.height)
		}
		switch kind := l.kind(); {
		case err != nil:
		case kind == "group":
			err = g.addLayers(l.Layers, own)
		case kind == "tilelayer":
			g.tiling = g.tiling || own.solid
		case kind == "objectgroup" && own.solid:
			g.objectLayer, err = true, g.addObjects(l.Objects, own)
		}
		if err != nil {
			return fmt.Errorf("layer %.40q: %w", l.Name, err)
		}
	}
	return nil
}

func (g *gathering) addObjects(objects []object, around inherited) error {
	for _, o := range objects {
		wall, err := o.wall(around)
		if err != nil {
			return fmt.Errorf("object %d %.40q: %w", o.ID, o.Name, err)
		}
		if o.Polygon != nil || o.Width != 0 || o.Height != 0 { // A stray click leaves an object of no size.
			g.walls = append(g.walls, wall)
		}
	}
	return nil
}

func (o object) wall(around inherited) (wall walls.Wall, err error) {
	if shape := o.unsupportedShape(); shape != "" {
		return wall, fmt.Errorf("%s is not supported; draw a rectangle or a polygon", shape)
	}
	corners := o.Polygon
	if corners == nil {
		corners = polygon{{0, 0}, {o.Width, 0}, {o.Width, o.Height}, {0, o.Height}}
	}
	sin, cos := math.Sincos(o.Rotation * math.Pi / 180)
	for _, c := range corners {
		x, y := round(around.x+o.X+c.X*cos-c.Y*sin), round(around.y+o.Y+c.X*sin+c.Y*cos)
		if inRange := math.Abs(x) <= farthest && math.Abs(y) <= farthest; !inRange {
			return wall, fmt.Errorf("the corner %g, %g is further than %d from the origin", x, y, farthest)
		}
		wall.Points = append(wall.Points, [2]int32{int32(x), int32(y)})
	}
	wall.Height, err = heightIn(o.Properties, around.height)
	return wall, err
}

// round takes halves upwards, also those that a rotation has left a hair short, so that walls which meet still do.
func round(n float64) float64 { return math.Floor(n + 0.5 + 1e-6) }

func (o object) unsupportedShape() string {
	switch {
	case o.Template != "":
		return "a template's instance, until it is detached,"
	case o.Tile != 0:
		return "a tile object"
	case bool(o.Ellipse):
		return "an ellipse"
	case bool(o.Capsule):
		return "a capsule"
	case bool(o.Point):
		return "a point"
	case bool(o.Polyline):
		return "a polyline"
	case bool(o.Text):
		return "a text"
	}
	return ""
}

func heightIn(properties []property, otherwise int32) (int32, error) {
	for _, p := range properties {
		if isNamed(p.Name, "height") {
			height, err := strconv.ParseFloat(strings.TrimSpace(string(p.Value)), 64)
			if inRange := height >= 0 && height <= farthest; err != nil || !inRange {
				return 0, fmt.Errorf("height: %.40q is not a number from 0 to %d", p.Value, farthest)
			}
			return int32(math.Ceil(height)), nil
		}
	}
	return otherwise, nil
}

func isNamed(name, want string) bool { return strings.EqualFold(strings.TrimSpace(name), want) }
