package walls

import (
	"cmp"
	"iter"
	"slices"
)

const edgesPerLeaf = 8

type box struct{ low, high vector }

func boxOf(a, b vector) box {
	return box{vector{min(a.x, b.x), min(a.y, b.y)}, vector{max(a.x, b.x), max(a.y, b.y)}}
}

func (b box) with(c box) box { return box{boxOf(b.low, c.low).low, boxOf(b.high, c.high).high} }

func (b box) overlaps(c box) bool {
	return b.low.x <= c.high.x && c.low.x <= b.high.x && b.low.y <= c.high.y && c.low.y <= b.high.y
}

func (b box) clamp(v vector) vector {
	return vector{min(max(v.x, b.low.x), b.high.x), min(max(v.y, b.low.y), b.high.y)}
}

// node is a tree of bounding boxes, so that a step costs little however large the map is.
type node struct {
	box
	halves [2]*node
	edges  []*edge // In a leaf.
}

func newIndex(edges []*edge) *node {
	if len(edges) == 0 {
		return nil
	}
	n := &node{box: boxOf(edges[0].from, edges[0].to)}
	for _, e := range edges {
		n.box = n.with(boxOf(e.from, e.to))
	}
	if len(edges) <= edgesPerLeaf {
		n.edges = edges
		return n
	}
	size := n.high.minus(n.low)
	slices.SortFunc(edges, func(a, b *edge) int {
		if size.x > size.y {
			return cmp.Compare(a.from.x+a.to.x, b.from.x+b.to.x)
		}
		return cmp.Compare(a.from.y+a.to.y, b.from.y+b.to.y)
	})
	n.halves = [2]*node{newIndex(edges[:len(edges)/2]), newIndex(edges[len(edges)/2:])}
	return n
}

// near yields the edges whose boxes overlap one.
func (n *node) near(b box) iter.Seq[*edge] {
	return func(yield func(*edge) bool) { n.visit(b, yield) }
}

func (n *node) visit(b box, yield func(*edge) bool) bool {
	if n == nil || !n.overlaps(b) {
		return true
	}
	for _, e := range n.edges {
		if boxOf(e.from, e.to).overlaps(b) && !yield(e) {
			return false
		}
	}
	return n.halves[0].visit(b, yield) && n.halves[1].visit(b, yield)
}
