using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>The walls as circles of one kind meet them. The bounds are those of the centre.</summary>
    internal partial struct Probe
    {
        /// <summary>How many straight pieces one slide may have.</summary>
        public const int MaxLegs = 4;

        /// <summary>The longest way of a circle that is measured in one piece.</summary>
        public const long MaxStride = 1 << 24;

        public Layout Layout;
        public bool[] Open;
        public Box Bounds;
        public long Radius, Z;
        public uint Ignores;

        [ThreadStatic] private static List<Edge> scratch;

        public bool Heeds(Solid s) => (s.Layer & Ignores) == 0 && (s.Door < 0 || !Open[s.Door]);

        public bool Meets(Solid s) => Heeds(s) && (s.Height == 0 || Z < s.Height);

        public Probe WithRadius(long radius)
        {
            Probe other = this;
            other.Radius = radius;
            return other;
        }

        /// <summary>The edges that are in the circle's way, in no order. The next call overwrites the list.</summary>
        public List<Edge> Blockers(Segment way)
        {
            List<Edge> found = scratch ?? (scratch = new List<Edge>());
            found.Clear();
            foreach (Edge edge in Layout.EdgeGrid.In(new Swath(way.From, way.To, Radius)))
            {
                if (edge.Line.Blocks(ref way, Radius) && Meets(edge.Solid)) found.Add(edge);
            }
            return found;
        }

        public bool Contains(Vector at)
        {
            foreach (Solid solid in Layout.SolidGrid.In(new Swath(at, at)))
            {
                if (solid.Locate(at) >= 0 && Meets(solid)) return true;
            }
            return false;
        }

        public bool Fits(Vector at) => Bounds.Holds(at) && Clear(at, at) && !Contains(at);

        public bool Clear(Vector from, Vector to)
        {
            if (Radius == 0) return Sees(from, to);
            if ((to - from).Extent > MaxStride) return Clear(from, from + (to - from) / 2) && Clear(from + (to - from) / 2, to);
            var way = new Segment(from, to);
            foreach (Edge edge in Layout.EdgeGrid.In(new Swath(from, to, Radius)))
            {
                if (edge.Line.Blocks(ref way, Radius) && Meets(edge.Solid)) return false;
            }
            return true;
        }

        /// <summary>Gives the edge that stops the circle on a way, or null, and the last place that it comes to.</summary>
        public Edge Sweep(Vector from, Vector to, out Vector stop)
        {
            long low = 0, high = (to - from).Extent;
            if (high > MaxStride) return Sweep(from, from + (to - from) / 2, out stop) ?? Sweep(from + (to - from) / 2, to, out stop);
            var whole = new Segment(from, to);
            List<Edge> blockers = Blockers(whole);
            stop = to;
            if (blockers.Count == 0) return null;
            // Halving finds the last whole unit that is clear, where solving for it would need roots of 100 bits.
            while (high - low > 1)
            {
                long middle = (low + high) / 2;
                if (Nearest(blockers, whole.UpTo(middle), from) != null) high = middle;
                else low = middle;
            }
            stop = whole.UpTo(low).To;
            // Rounding may have put it into a wall that the way grazes.
            for (long back = 1; !stop.Is(from) && !Clear(stop, stop); back *= 2) stop = whole.UpTo(Math.Max(0, low - back)).To;
            // At a seam between walls, the face is nearer than the corners that lie in it.
            return Nearest(blockers, whole.UpTo(high), stop);
        }

        public Vector Move(Vector at, Vector goal)
        {
            goal = Bounds.Clamp(goal);
            if (Radius == 0)
            {
                at = SlidePoint(at, goal);
                return at.Is(goal) ? at : Free(at);
            }
            return Bounds.Holds(at) && Clear(at, goal) && !Contains(at) ? goal : Slide(Free(at), goal - Bounds.Clamp(at));
        }

        /// <summary>It takes a circle that fits.</summary>
        public Vector Slide(Vector at, Vector step)
        {
            if (step.Extent > MaxStride) return Slide(Slide(at, step / 2), step - step / 2);
            Vector to = Bounds.Clamp(at + step);
            for (int leg = 0; leg < MaxLegs; leg++)
            {
                Edge edge = Sweep(at, to, out at);
                if (edge == null) break;
                if (edge.Line.Corner(at, out Vector corner))
                {
                    Vector away = at - corner;
                    to += away.Scaled(Math.Max(0, (at - to).Dot(away)), Math.Max(1, away.Dot(away)), true);
                }
                else to = edge.Line.PushOut(to, Math.Sign(edge.Line.Side(at)), Radius);
                to = Bounds.Clamp(to);
                if ((to - at).Dot(step) <= 0) break; // It is in a corner, and would slide back out.
            }
            return at;
        }

        /// <summary>It tries places beside ever more distant edges, until none that is left could be nearer than the best.</summary>
        public Vector Free(Vector at)
        {
            at = Bounds.Clamp(at);
            if (Fits(at)) return at;
            long radius = Math.Max(Radius, 1), least = long.MaxValue;
            Vector best = at;
            Try(at, at, ref best, ref least);
            for (long reach = 2 * radius, tried = -1; tried < 4 * Layout.MaxCoordinate && least > (tried - radius) * Vector.Fine; tried = reach, reach *= 2)
            {
                var edges = new SortedDictionary<int, Segment>();
                foreach (Edge e in Layout.EdgeGrid.In(new Swath(at, at, reach)))
                {
                    bool isNew = e.Line.Box.Overlaps(Box.Square(at, reach)) && (tried < 0 || !e.Line.Box.Overlaps(Box.Square(at, tried)));
                    if (isNew && Meets(e.Solid)) edges[e.Number] = e.Line;
                }
                foreach (Segment line in edges.Values)
                {
                    Try(at, line.PushOut(line.Foot(at), 1, radius), ref best, ref least);
                    Try(at, line.PushOut(line.Foot(at), -1, radius), ref best, ref least);
                    for (int sector = 0; sector < Vector.Sectors; sector++) Try(at, line.From + Vector.Octagon(sector, radius), ref best, ref least);
                }
            }
            return best;
        }

        private void Try(Vector at, Vector place, ref Vector best, ref long least)
        {
            if (at.Distance(place) >= least) return;
            place = WithRadius(Math.Max(Radius, 1)).Settle(place);
            // It should stay on its own side of a thin wall.
            long cost = at.Distance(place) * (Contains(at) || Sees(at, place) ? 1 : 8);
            if (cost >= least || !Fits(place)) return;
            best = place;
            least = cost;
        }

        // Pushes a circle out of the edges that it overlaps, one after another. It may not succeed.
        private Vector Settle(Vector at)
        {
            for (int i = 0; i < 2 * MaxLegs; i++)
            {
                at = Bounds.Clamp(at);
                var spot = new Segment(at, at);
                Edge edge = Nearest(Blockers(spot), spot, at);
                if (edge == null) break;
                at = edge.Line.Corner(at, out Vector corner) && !corner.Is(at)
                    ? corner + (at - corner).Scaled(Radius * Vector.Fine, at.Distance(corner), true)
                    : edge.Line.PushOut(at, Math.Sign(edge.Line.Side(at)) | 1, Radius);
            }
            return at;
        }

        // Of the edges that block a way, the nearest to a place, and of those the first.
        private Edge Nearest(List<Edge> edges, Segment way, Vector at)
        {
            Edge best = null;
            foreach (Edge edge in edges)
            {
                if (!edge.Line.Blocks(ref way, Radius)) continue;
                long order = best == null ? -1 : edge.Line.Distance(at) - best.Line.Distance(at);
                if (order < 0 || order == 0 && edge.Number < best.Number) best = edge;
            }
            return best;
        }
    }
}
