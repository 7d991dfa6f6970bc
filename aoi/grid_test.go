package aoi

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/douki/douki/internal/dev/allocs"
)

func record(g *Grid[string]) *[]string {
	var events []string
	g.OnEnter = func(a, b *Entity[string]) { events = append(events, a.Value+" meets "+b.Value) }
	g.OnLeave = func(a, b *Entity[string]) { events = append(events, a.Value+" loses "+b.Value) }
	return &events
}

func TestCellsRoundDown(t *testing.T) {
	g := New[string](1000, 0)
	for x, want := range map[int32]int32{0: 0, 1: 0, 999: 0, 1000: 1, -1: -1, -1000: -1, -1001: -2, math.MinInt32: -2147484} {
		if got := g.CellAt(Point{x, x}); got != (Cell{want, want}) {
			t.Errorf("%d is in cell %v, want %d", x, got, want)
		}
	}
}

func TestJumpSwapsTheWholeView(t *testing.T) {
	g := New[string](1000, 0)
	g.Add("west", Point{-1, 0})
	g.Add("east", Point{10_000, 0})
	jumper := g.Add("jumper", Point{1, 0})
	events := record(g)
	g.Move(jumper, Point{10_001, 0})
	if want := []string{"jumper loses west", "jumper meets east"}; !slices.Equal(*events, want) {
		t.Errorf("got %q, want %q", *events, want)
	}
}

func TestCornersOfThePlaneDoNotSeeEachOther(t *testing.T) {
	g := New[string](1, 0)
	events := record(g)
	for _, x := range []int32{math.MinInt32, math.MaxInt32} {
		for _, y := range []int32{math.MinInt32, math.MaxInt32} {
			g.Add(fmt.Sprint(x, y), Point{x, y})
		}
	}
	if len(*events) > 0 {
		t.Errorf("got %q", *events)
	}
}

func TestMarginHoldsAnEntityInItsCell(t *testing.T) {
	g := New[string](1000, 100)
	e := g.Add("walker", Point{990, 0})
	for _, step := range []struct{ x, cell int32 }{{1099, 0}, {1100, 1}, {900, 1}, {899, 0}, {-100, 0}, {-101, -1}, {5001, 5}} {
		g.Move(e, Point{step.x, -50})
		if e.Cell() != (Cell{step.cell, 0}) {
			t.Errorf("at x = %d the cell is %v, want {%d 0}", step.x, e.Cell(), step.cell)
		}
	}
}

func TestRemovedEntityStaysRemoved(t *testing.T) {
	g := New[string](10, 0)
	g.Add("witness", Point{})
	e := g.Add("ghost", Point{})
	events := record(g)
	g.Remove(e)
	g.Remove(e)
	g.Move(e, Point{100, 100})
	g.Move(e, Point{})
	if want := []string{"ghost loses witness"}; !slices.Equal(*events, want) || g.Len() != 1 {
		t.Errorf("got %q and %d entities, want %q and 1", *events, g.Len(), want)
	}
}

func TestNewRefusesAnImpossibleGrid(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a cell size of 0 was accepted")
		}
	}()
	New[int](0, 0)
}

func TestMoveAllocatesNothingEvenInNewCells(t *testing.T) {
	events := 0
	allocations := allocs.Count(func() func() {
		g := New[int](10, 0)
		for i := range int32(100) {
			g.Add(0, Point{100 * i, 0})
		}
		e := g.Add(0, Point{})
		g.OnEnter = func(_, _ *Entity[int]) { events++ }
		g.OnLeave = g.OnEnter
		return func() {
			for range 10_000 {
				g.Move(e, Point{e.Position().X + 7, 0})
			}
		}
	})
	if allocations != 0 || events == 0 {
		t.Errorf("%d allocations with %d events", allocations, events)
	}
}

func TestMemoryFollowsTheEntities(t *testing.T) {
	g := New[int](1, 0)
	for i := range int32(10_000) {
		g.Add(0, Point{i * 200_000, -i * 200_000})
	}
	if buckets := len(g.table.buckets); buckets > 2*g.Len() {
		t.Errorf("%d buckets for %d entities", buckets, g.Len())
	}
	for _, e := range slices.Collect(g.All())[10:] {
		g.Remove(e)
	}
	if len(g.table.buckets) > 8*minBuckets || cap(g.entities) > 64 {
		t.Errorf("10 entities keep %d buckets and a list of %d", len(g.table.buckets), cap(g.entities))
	}
}

// scattered has 500 entities on 20 by 20 cells.
func scattered() (*Grid[int], []*Entity[int]) {
	g, random := New[int](1000, 0), rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		g.Add(i, Point{random.Int32N(20_000), random.Int32N(20_000)})
	}
	return g, slices.Collect(g.All())
}

func BenchmarkMove(b *testing.B) {
	for _, events := range []bool{false, true} {
		b.Run(fmt.Sprint("events=", events), func(b *testing.B) {
			g, entities := scattered()
			if events {
				g.OnEnter = func(_, _ *Entity[int]) {}
				g.OnLeave = g.OnEnter
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				e := entities[i%500]
				g.Move(e, Point{(e.at.X + 40) % 20_000, (e.at.Y + 30) % 20_000})
			}
		})
	}
}

func BenchmarkAround(b *testing.B) {
	g, entities := scattered()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		for e := range g.Around(entities[i%500].cell) {
			e.Value++
		}
	}
}

func BenchmarkOverlaps(b *testing.B) {
	g, _ := scattered()
	b.ReportAllocs()
	for b.Loop() {
		for e := range g.Overlaps(func(int) int32 { return 100 }) {
			e.Value++
		}
	}
}
