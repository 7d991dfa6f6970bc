using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>A position or a difference, wide enough for any two on the plane.</summary>
    internal struct Vector
    {
        public readonly long X, Y;

        public Vector(long x, long y) { X = x; Y = y; }

        public Vector(Spot spot) : this(spot.X, spot.Y) { }

        public Spot Spot => unchecked(new Spot((int)X, (int)Y));

        public static Vector operator -(Vector a, Vector b) => new Vector(a.X - b.X, a.Y - b.Y);

        public bool Is(Vector other) => X == other.X && Y == other.Y;

        /// <summary>The sign of the cross product.</summary>
        public int Turn(Vector other) => Wide.CompareProducts(X, other.Y, Y, other.X);
    }

    /// <summary>A straight path whose height changes evenly.</summary>
    internal struct Leg
    {
        public readonly Vector From, To;
        public readonly long FromZ, ToZ;

        public Leg(Vector from, Vector to, long fromZ, long toZ) { From = from; To = to; FromZ = fromZ; ToZ = toZ; }
    }

    /// <summary>One side of a wall.</summary>
    internal sealed class Edge
    {
        public Vector From, To;
        public Box Box;
        public long Height;
        public int Wall, Number;
        public Edge[] Outline;

        // The sign that Side gives within the wall. It is 0 for a wall with no area.
        private int inward;

        public static Edge[] OutlineOf(Wall wall, int index, int firstNumber)
        {
            var edges = new List<Edge>();
            long area = 0;
            for (int i = 0; i < wall.Points.Length; i++)
            {
                int[] point = wall.Points[i], next = wall.Points[(i + 1) % wall.Points.Length];
                Vector from = new Vector(point[0], point[1]), to = new Vector(next[0], next[1]);
                area = unchecked(area + from.X * to.Y - from.Y * to.X);
                if (from.Is(to)) continue;
                edges.Add(new Edge { From = from, To = to, Box = new Box(from, to), Height = wall.Height, Wall = index, Number = firstNumber + edges.Count });
            }
            Edge[] outline = edges.ToArray();
            foreach (Edge edge in outline)
            {
                edge.inward = Math.Sign(area);
                edge.Outline = outline;
            }
            return outline;
        }

        /// <summary>Gives 1 inside an outline, 0 on it and -1 outside. It counts edges, so the outline may cross itself.</summary>
        public static int Locate(Edge[] outline, Vector point)
        {
            bool within = false;
            foreach (Edge edge in outline)
            {
                long side = edge.Side(point);
                if (side == 0 && edge.Box.Clamp(point).Is(point)) return 0;
                bool rises = edge.To.Y > point.Y;
                if (rises != (edge.From.Y > point.Y) && rises == (side > 0)) within = !within;
            }
            return within ? 1 : -1;
        }

        public bool Blocks(long z) => Height == 0 || z < Height;

        /// <summary>A point's distance from the edge's line, times the edge's length. Its sign tells the two sides apart.</summary>
        public long Side(Vector point) => (To.X - From.X) * (point.Y - From.Y) - (To.Y - From.Y) * (point.X - From.X);

        public bool TouchedBy(ref Leg leg, out Touch touch)
        {
            long start = Side(leg.From), end = Side(leg.To);
            // A path that starts on the edge may leave the wall, and not enter it.
            long near = start != 0 ? Math.Sign(start) : -inward;
            touch = new Touch { Edge = this, Near = near, Before = near * start, Whole = near * (start - end) };
            Vector heading = leg.To - leg.From;
            bool reaches = near * end <= 0 && touch.Whole > 0 && heading.Turn(From - leg.From) * heading.Turn(To - leg.From) <= 0;
            return reaches && (Height == 0 || Wide.CompareProducts(leg.ToZ - leg.FromZ, touch.Before, Height - leg.FromZ, touch.Whole) < 0);
        }
    }

    /// <summary>A path meeting an edge, after Before/Whole of its length. Edge is null for none.</summary>
    internal struct Touch
    {
        public Edge Edge;

        // The sign of Side where the path came from.
        public long Near;
        public long Before, Whole;

        public int Compare(Touch other) => Wide.CompareProducts(Before, other.Whole, other.Before, Whole);

        /// <summary>Where they meet, rounded towards the path's start.</summary>
        public Vector On(Leg leg) => new Vector(
            leg.From.X + Wide.Scale(leg.To.X - leg.From.X, Before, Whole, false),
            leg.From.Y + Wide.Scale(leg.To.Y - leg.From.Y, Before, Whole, false));

        /// <summary>Moves a point at right angles to the edge, until it is just on the near side.</summary>
        public Vector PushOut(Vector point)
        {
            long depth = 1 - Near * Edge.Side(point);
            if (depth <= 0) return point;
            Vector along = Edge.To - Edge.From;
            long square = along.X * along.X + along.Y * along.Y;
            return new Vector(point.X + Wide.Scale(-Near * along.Y, depth, square, true), point.Y + Wide.Scale(Near * along.X, depth, square, true));
        }
    }
}
