package main

import (
	"image"
	"image/color"
	"math"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/sync/world"
)

const (
	pictureSide = 1024
	mapLegend   = "walls in black, doors in orange, where players can walk in green, other open ground in grey, spawn points in red and other objects in blue"
)

// The indices of mapPalette.
const (
	unreached = iota
	walkable
	solid
	door
	spawn
	object
)

var mapPalette = color.Palette{
	unreached: color.Gray{0xd8}, walkable: color.RGBA{0xb4, 0xe4, 0xa8, 0xff}, solid: color.Gray{0x20},
	door:  color.RGBA{0xf0, 0x90, 0x10, 0xff},
	spawn: color.RGBA{0xe0, 0x20, 0x20, 0xff}, object: color.RGBA{0x20, 0x60, 0xe0, 0xff},
}

// canvas is a picture of a rectangle of the world.
type canvas struct {
	*image.Paletted
	left, top, unitsPerPixel float64
}

func drawMap(m *world.Map, radius int32) image.Image {
	bounds := extentOf(m)
	width, height := float64(bounds[2]-bounds[0]), float64(bounds[3]-bounds[1])
	c := canvas{left: float64(bounds[0]), top: float64(bounds[1]), unitsPerPixel: max(width, height, 1) / pictureSide}
	c.Paletted = image.NewPaletted(image.Rect(0, 0, max(1, int(width/c.unitsPerPixel)), max(1, int(height/c.unitsPerPixel))), mapPalette)
	ground := m.Walls.Within(bounds)
	for _, name := range ground.Doors() {
		ground, _ = ground.WithDoor(name, true)
	}
	for i := range c.Pix {
		if at := c.place(image.Pt(i%c.Stride, i/c.Stride)); ground.Contains(at, 0) {
			c.Pix[i] = solid
		} else if m.Spawns == nil && ground.Fits(walls.Circle{At: at, Radius: radius}) { // Players then start anywhere.
			c.Pix[i] = walkable
		}
	}
	for _, at := range m.Spawns {
		c.flood(ground, walls.Circle{At: aoi.Point{X: at[0], Y: at[1]}, Radius: radius})
	}
	for _, wall := range m.Walls.Walls() { // A thin one may fall between the pixels.
		if wall.Door == "" {
			c.trace(wall.Points, true, solid)
		} else {
			c.trace(wall.Points, true, door)
		}
	}
	for _, o := range m.Objects {
		if o.Points == nil {
			c.dot([2]int32{o.At.X, o.At.Y}, 3, object)
		} else if !o.Solid {
			c.trace(o.Points, o.Area, object)
		}
	}
	for _, at := range m.Spawns {
		c.dot(at, 6, spawn)
	}
	return c.Paletted
}

// extentOf is the bounds, or for a map that has none, a rectangle around its walls.
func extentOf(m *world.Map) [4]int32 {
	b := m.Bounds
	for _, wall := range m.Walls.Walls() {
		for i := 0; m.Bounds == [4]int32{} && i < len(wall.Points); i++ {
			x, y := wall.Points[i][0], wall.Points[i][1]
			b = [4]int32{min(b[0], x), min(b[1], y), max(b[2], x), max(b[3], y)}
		}
	}
	return b
}

func (c canvas) place(p image.Point) aoi.Point {
	along := func(start float64, pixel int) int32 {
		return int32(math.Round(start + (float64(pixel)+0.5)*c.unitsPerPixel))
	}
	return aoi.Point{X: along(c.left, p.X), Y: along(c.top, p.Y)}
}

func (c canvas) pixel(at [2]int32) image.Point {
	return image.Pt(int(math.Floor((float64(at[0])-c.left)/c.unitsPerPixel)), int(math.Floor((float64(at[1])-c.top)/c.unitsPerPixel)))
}

func (c canvas) trace(points [][2]int32, closed bool, ink uint8) {
	for i, point := range points {
		if i == len(points)-1 && !closed {
			return
		}
		from, to := c.pixel(point), c.pixel(points[(i+1)%len(points)])
		way := to.Sub(from)
		steps := min(max(way.X, -way.X, way.Y, -way.Y, 1), 16*pictureSide)
		for step := range steps + 1 {
			p := from.Add(way.Mul(step).Div(steps))
			c.SetColorIndex(p.X, p.Y, ink)
		}
	}
}

func (c canvas) dot(at [2]int32, radius int, ink uint8) {
	centre := c.pixel(at)
	for y := -radius; y <= radius; y++ {
		for x := -radius; x <= radius; x++ {
			if x*x+y*y <= radius*radius {
				c.SetColorIndex(centre.X+x, centre.Y+y, ink)
			}
		}
	}
}

// flood paints where a circle can come to, by steps of a pixel.
func (c canvas) flood(ground *walls.Map, body walls.Circle) {
	type step struct {
		from aoi.Point
		to   image.Point
	}
	start := ground.Free(body)
	around := func(from aoi.Point, p image.Point) []step {
		return []step{{from, p.Add(image.Pt(-1, 0))}, {from, p.Add(image.Pt(1, 0))}, {from, p.Add(image.Pt(0, -1))}, {from, p.Add(image.Pt(0, 1))}}
	}
	for waiting := around(start, c.pixel([2]int32{start.X, start.Y})); len(waiting) > 0; waiting = waiting[1:] {
		p, at := waiting[0].to, c.place(waiting[0].to)
		if !p.In(c.Rect) || c.ColorIndexAt(p.X, p.Y) != unreached {
			continue
		}
		if body.At = waiting[0].from; ground.Clear(body, at) && ground.Fits(walls.Circle{At: at, Radius: body.Radius}) {
			c.SetColorIndex(p.X, p.Y, walkable)
			waiting = append(waiting, around(at, p)...)
		}
	}
}
