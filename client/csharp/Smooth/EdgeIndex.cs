using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    internal struct Box
    {
        public readonly Vector Low, High;

        public Box(Vector a, Vector b)
        {
            Low = new Vector(Math.Min(a.X, b.X), Math.Min(a.Y, b.Y));
            High = new Vector(Math.Max(a.X, b.X), Math.Max(a.Y, b.Y));
        }

        public Box With(Box other) => new Box(new Box(Low, other.Low).Low, new Box(High, other.High).High);

        public bool Overlaps(ref Box other) => Low.X <= other.High.X && other.Low.X <= High.X && Low.Y <= other.High.Y && other.Low.Y <= High.Y;

        public Vector Clamp(Vector v) => new Vector(Math.Min(Math.Max(v.X, Low.X), High.X), Math.Min(Math.Max(v.Y, Low.Y), High.Y));
    }

    /// <summary>A tree of bounding boxes, so that a step costs little however large the map is.</summary>
    internal sealed class EdgeIndex
    {
        private const int EdgesPerLeaf = 8;

        private readonly Box box;
        private readonly EdgeIndex lower, upper;
        private readonly Edge[] leaf;

        public EdgeIndex(List<Edge> edges)
        {
            if (edges.Count > 0) box = edges[0].Box;
            foreach (Edge edge in edges) box = box.With(edge.Box);
            if (edges.Count <= EdgesPerLeaf)
            {
                leaf = edges.ToArray();
                return;
            }
            Vector size = box.High - box.Low;
            if (size.X > size.Y) edges.Sort((a, b) => (a.From.X + a.To.X).CompareTo(b.From.X + b.To.X));
            else edges.Sort((a, b) => (a.From.Y + a.To.Y).CompareTo(b.From.Y + b.To.Y));
            int half = edges.Count / 2;
            lower = new EdgeIndex(edges.GetRange(0, half));
            upper = new EdgeIndex(edges.GetRange(half, edges.Count - half));
        }

        /// <summary>Finds the edge that a path meets first, among those from a number on. At a corner, the lowest number wins.</summary>
        public Touch FirstTouch(Leg leg, int fromNumber = 0)
        {
            var first = default(Touch);
            var reach = new Box(leg.From, leg.To);
            if (!leg.From.Is(leg.To)) Visit(ref leg, ref reach, fromNumber, ref first);
            return first;
        }

        private void Visit(ref Leg leg, ref Box reach, int fromNumber, ref Touch first)
        {
            if (!box.Overlaps(ref reach)) return;
            if (leaf == null)
            {
                lower.Visit(ref leg, ref reach, fromNumber, ref first);
                upper.Visit(ref leg, ref reach, fromNumber, ref first);
                return;
            }
            foreach (Edge edge in leaf)
            {
                if (edge.Number < fromNumber || !edge.Box.Overlaps(ref reach) || !edge.TouchedBy(ref leg, out Touch touch)) continue;
                int order = first.Edge == null ? -1 : touch.Compare(first);
                if (order > 0 || (order == 0 && edge.Number > first.Edge.Number)) continue;
                if (!edge.Blocks(leg.FromZ) || Edge.Locate(edge.Outline, leg.From) <= 0) first = touch;
            }
        }
    }
}
