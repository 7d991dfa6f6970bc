package tiled

import (
	"cmp"
	"fmt"
)

// grid relates the screen, where Tiled draws, to the ground, which is the world's plane and the one that
// objects' positions are given in. They differ on an isometric map alone. Offsets and rotations act on the screen.
type grid struct {
	size
	toScreen, toGround   placing
	isometric, hexagonal bool
	// outline is that of a cell on the screen, from the top left of the rectangle around it.
	outline shape
	// corner gives that top left.
	corner func(column, row int) point
}

func newGrid(file *mapFile) (grid, error) {
	w, h := float64(file.TileWidth), float64(file.TileHeight)
	g := grid{size: size{w, h}, toScreen: shift(0, 0), toGround: shift(0, 0), outline: rectangle(w, h)}
	switch orientation := cmp.Or(file.Orientation, "orthogonal"); {
	case orientation == "orthogonal":
		g.corner = func(column, row int) point { return point{float64(column) * w, float64(row) * h} }
	case w <= 0 || h <= 0:
		return g, fmt.Errorf("its tiles are %g by %g, so nothing can be placed", w, h)
	case orientation == "isometric":
		g.isometric, g.toScreen, g.toGround = true, isometric(g.size), placing{x: point{h / w, -h / w}, y: point{1, 1}}
		g.outline = rectangle(h, h).placed(g.toScreen.then(shift(w/2, 0)))
		g.corner = func(column, row int) point { return point{float64(column-row-1) * w / 2, float64(column+row) * h / 2} }
	case orientation == "staggered" || orientation == "hexagonal":
		g.hexagonal = orientation == "hexagonal"
		g.stagger(file)
	default:
		return g, fmt.Errorf("the orientation %.40q is not supported; use orthogonal, isometric, staggered or hexagonal", orientation)
	}
	return g, nil
}

// isometric takes the ground to the screen. On the ground a cell is a square as wide as a tile is high.
func isometric(tile size) placing {
	slope := tile.Width / tile.Height / 2
	return placing{x: point{slope, 0.5}, y: point{-slope, 0.5}}
}

// stagger lays out hexagons, of which every other row or column is shifted. A diamond is one whose side has no length.
func (g *grid) stagger(file *mapFile) {
	w, h, side, flip := float64(file.TileWidth&^1), float64(file.TileHeight&^1), 0.0, shift(0, 0)
	byColumn := file.StaggerAxis == "x"
	if byColumn {
		w, h, flip = h, w, transpose
	}
	if g.hexagonal {
		side = float64(file.HexSideLength)
	}
	slant := float64(int(h-side) / 2)
	g.outline = shape{points: points{{w / 2, 0}, {w, slant}, {w, slant + side}, {w / 2, 2*slant + side}, {0, slant + side}, {0, slant}}}.placed(flip)
	g.corner = func(along, line int) point {
		if byColumn {
			along, line = line, along
		}
		p := point{float64(along) * w, float64(line) * (slant + side)}
		if (line&1 == 0) == (file.StaggerIndex == "even") {
			p.X += w / 2
		}
		return flip.of(p)
	}
}

var transpose = placing{x: point{0, 1}, y: point{1, 0}}

// cell takes what is drawn from a cell's corner to the ground.
func (g grid) cell(column, row int, offset point) placing {
	corner := g.corner(column, row)
	return shift(corner.X+offset.X, corner.Y+offset.Y).then(g.toGround)
}

// extent gives points on the ground that a map of this size reaches.
func (g grid) extent(columns, rows int) (reach shape) {
	for _, column := range []int{0, min(1, columns-1), max(0, columns-2), columns - 1} {
		for _, row := range []int{0, min(1, rows-1), max(0, rows-2), rows - 1} {
			reach.points = append(reach.points, g.outline.placed(g.cell(column, row, point{})).points...)
		}
	}
	return reach
}
