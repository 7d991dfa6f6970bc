using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>A straight line, ready for measuring distances from it.</summary>
    internal struct Segment
    {
        public Vector From, To;
        public Box Box;

        /// <summary>To − From, lengthened so that rounding its length up loses next to nothing.</summary>
        public Vector Along;

        /// <summary>The length of Along, and its product with To − From.</summary>
        public long Length, End;

        public Segment(Vector from, Vector to)
        {
            From = from;
            To = to;
            Box = Box.Of(from, to);
            long factor = 1;
            for (long extent = (to - from).Extent; extent > 0 && extent * factor < 1 << 22;) factor *= 2;
            Along = from.Is(to) ? new Vector(1, 0) : (to - from) * factor;
            Length = Vector.Root(Along.Dot(Along) - 1) + 1;
            End = Along.Dot(to - from);
        }

        /// <summary>Cuts it off after so many units along its longer axis. It keeps its direction, though its end is rounded.</summary>
        public Segment UpTo(long units)
        {
            Vector twice = (To - From) * (2 * units) / Math.Max((To - From).Extent, 1);
            Segment part = this;
            part.To = From + twice - twice / 2;
            part.End = Along.Dot(part.To - From);
            return part;
        }

        /// <summary>A point's distance from the line, times Length. Its sign tells the two sides apart.</summary>
        public long Side(Vector p) => Along.Cross(p - From);

        /// <summary>Gives the end that is nearest to a point, unless the point is beside the segment.</summary>
        public bool Corner(Vector p, out Vector corner)
        {
            long ahead = Along.Dot(p - From);
            corner = ahead <= 0 ? From : To;
            return ahead <= 0 || ahead >= End;
        }

        /// <summary>About the nearest point to p.</summary>
        public Vector Foot(Vector p) => Corner(p, out Vector corner) ? corner : From + (To - From).Scaled(Along.Dot(p - From), End, false);

        /// <summary>In fine units.</summary>
        public long Distance(Vector p) => Corner(p, out Vector corner) ? p.Distance(corner) : Wide.Scale(Math.Abs(Side(p)), Vector.Fine, Length, false);

        /// <summary>Whether it is nearer to a point than radius.</summary>
        public bool Cuts(Vector p, long radius) => Corner(p, out Vector corner) ? (p - corner).Shorter(radius) : Math.Abs(Side(p)) < radius * Length;

        /// <summary>Whether it comes nearer to a way than radius.</summary>
        public bool Blocks(ref Segment way, long radius)
        {
            if (!Box.Overlaps(way.Box.Grown(radius - 1))) return false;
            long a = way.Side(From), b = way.Side(To), width = radius * way.Length;
            if (Math.Min(a, b) >= width || Math.Max(a, b) <= -width) return false;
            return (a < 0) != (b < 0) && Math.Sign(Side(way.From)) * Math.Sign(Side(way.To)) < 0
                || way.Cuts(From, radius) || way.Cuts(To, radius) || Cuts(way.From, radius) || Cuts(way.To, radius);
        }

        /// <summary>Moves a point at right angles to the line, until it is at least radius away on one side.</summary>
        public Vector PushOut(Vector p, long side, long radius) =>
            p + ((To - From).Normal * side).Scaled(Math.Max(0, radius * Length - side * Side(p)), End, true);
    }

    /// <summary>One side of a wall.</summary>
    internal sealed class Edge
    {
        public Segment Line;
        public Solid Solid;
        public int Number;

        public Contact ContactAt(Vector at) => new Contact { Wall = Solid.Index, At = at.Spot, SideFrom = Line.From.Spot, SideTo = Line.To.Spot };
    }

    /// <summary>A Wall, ready for queries.</summary>
    internal sealed class Solid
    {
        public readonly List<Edge> Outline = new List<Edge>();
        public readonly Box Area;
        public readonly long Height;
        public readonly uint Layer; // As a bit.
        public readonly int Index, Door; // The door's number, or -1.

        /// <summary>The sign that an edge's Side gives within the wall. It is 0 for a wall with no area.</summary>
        public readonly int Inward;

        public Solid(Wall wall, int index, int door, int firstEdge)
        {
            Index = index;
            Height = wall.Height;
            Layer = 1u << wall.Layer;
            Door = door;
            long area = 0;
            for (int i = 0; i < wall.Points.Length; i++)
            {
                int[] point = wall.Points[i], next = wall.Points[(i + 1) % wall.Points.Length];
                Vector from = new Vector(point[0], point[1]), to = new Vector(next[0], next[1]);
                area = unchecked(area + from.Cross(to));
                Area = i == 0 ? new Box(from, from) : Area.With(from);
                if (!from.Is(to)) Outline.Add(new Edge { Line = new Segment(from, to), Solid = this, Number = firstEdge + Outline.Count });
            }
            Inward = Math.Sign(area);
        }

        /// <summary>Gives 1 inside, 0 on the outline and -1 outside. It counts edges, so the outline may cross itself.</summary>
        public int Locate(Vector p)
        {
            if (!Area.Holds(p)) return -1;
            bool within = false;
            foreach (Edge edge in Outline)
            {
                long side = edge.Line.Side(p);
                if (side == 0 && edge.Line.Box.Holds(p)) return 0;
                bool rises = edge.Line.To.Y > p.Y;
                if (rises != (edge.Line.From.Y > p.Y) && rises == (side > 0)) within = !within;
            }
            return within ? 1 : -1;
        }
    }
}
