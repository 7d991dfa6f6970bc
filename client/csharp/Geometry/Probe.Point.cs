using System;

namespace Douki.Smooth
{
    /// <summary>A ray meeting an edge, after Before/Whole of its length. Edge is null for none.</summary>
    internal struct Touch
    {
        public Edge Edge;

        // The sign of Side where the ray came from.
        public long Near;
        public long Before, Whole;

        public int Compare(Touch other) => Wide.CompareProducts(Before, other.Whole, other.Before, Whole);

        /// <summary>Where they meet, rounded towards the ray's start.</summary>
        public Vector On(Vector from, Vector to) => from + (to - from).Scaled(Before, Whole, false);

        /// <summary>Moves a point at right angles to the edge, until it is just on the near side.</summary>
        public Vector PushOut(Vector p)
        {
            Vector step = Edge.Line.To - Edge.Line.From;
            return p + (step.Normal * Near).Scaled(Math.Max(0, 1 - Near * step.Cross(p - Edge.Line.From)), step.Dot(step), true);
        }
    }

    // How a point meets walls.
    internal partial struct Probe
    {
        /// <summary>The edge that a ray meets first, of those from a number on. At a corner, that is the one with the least number.</summary>
        public Touch FirstTouch(Vector from, Vector to, long toZ, int fromNumber = 0)
        {
            var first = default(Touch);
            foreach (Edge edge in Layout.EdgeGrid.In(new Swath(from, to)))
            {
                if (edge.Number < fromNumber || !Touches(edge, from, to, toZ, out Touch touch)) continue;
                int order = first.Edge == null ? -1 : touch.Compare(first);
                if (order < 0 || order == 0 && edge.Number < first.Edge.Number) first = touch;
            }
            return first;
        }

        /// <summary>Whether a level ray meets nothing.</summary>
        public bool Sees(Vector from, Vector to)
        {
            foreach (Edge edge in Layout.EdgeGrid.In(new Swath(from, to)))
            {
                if (Touches(edge, from, to, Z, out Touch touch)) return false;
            }
            return true;
        }

        public Vector SlidePoint(Vector at, Vector to)
        {
            Vector heading = to - at;
            for (int leg = 0; leg < MaxLegs; leg++)
            {
                Touch first = FirstTouch(at, to, Z);
                if (first.Edge == null) return to;
                Deflect(WayOn(first, at, to), ref at, ref to);
                // In a corner, it would slide back out.
                if (Wide.CompareProducts(to.X - at.X, heading.X, at.Y - to.Y, heading.Y) <= 0) break;
            }
            return at;
        }

        private bool Touches(Edge edge, Vector from, Vector to, long toZ, out Touch touch)
        {
            touch = default(Touch);
            Solid solid = edge.Solid;
            if (!edge.Line.Box.Overlaps(Box.Of(from, to)) || !Heeds(solid)) return false;
            Vector corner = edge.Line.From, step = edge.Line.To - corner, heading = to - from;
            long start = step.Cross(from - corner), end = step.Cross(to - corner);
            // A ray that starts on the edge may leave the wall, and not enter it.
            long near = start != 0 ? Math.Sign(start) : -solid.Inward;
            touch = new Touch { Edge = edge, Near = near, Before = near * start, Whole = near * (start - end) };
            return near * end <= 0 && touch.Whole > 0 && heading.Turn(corner - from) * heading.Turn(edge.Line.To - from) <= 0
                && (solid.Height == 0 || Wide.CompareProducts(toZ - Z, touch.Before, solid.Height - Z, touch.Whole) < 0)
                && (!Meets(solid) || solid.Locate(from) <= 0);
        }

        // Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
        private Touch WayOn(Touch first, Vector from, Vector to)
        {
            for (Touch touch = first; touch.Edge != null && touch.Compare(first) == 0; touch = FirstTouch(from, to, Z, touch.Edge.Number + 1))
            {
                Vector stop = from, goal = to;
                Deflect(touch, ref stop, ref goal);
                if (Sees(stop, goal)) return touch;
            }
            return first;
        }

        // Moves a ray's start to its last free point, and its goal to the near side of the edge.
        private void Deflect(Touch touch, ref Vector from, ref Vector to)
        {
            Vector stop = Bounds.Clamp(touch.PushOut(touch.On(from, to)));
            if (Sees(from, stop)) from = stop;
            to = Bounds.Clamp(touch.PushOut(to));
        }
    }
}
