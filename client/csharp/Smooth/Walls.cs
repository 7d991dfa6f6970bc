using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>
    /// A map's solid shapes, and how a point slides along them. It is all in integers, so the server and every client
    /// get the same answers. It never changes, so any thread may use it.
    /// </summary>
    public sealed class Walls
    {
        // Keeps the product of an edge and any distance on the plane within 63 bits.
        private const int MaxCoordinate = 1 << 24;

        // How many straight pieces one slide may have.
        private const int MaxLegs = 4;

        private readonly List<Edge[]> outlines = new List<Edge[]>();
        private readonly EdgeIndex index;

        /// <summary>Makes a map.</summary>
        /// <exception cref="ArgumentException">A point is not an x and a y within 2^24 of the origin.</exception>
        public Walls(IEnumerable<Wall> walls)
        {
            All = new List<Wall>(walls).AsReadOnly();
            var edges = new List<Edge>();
            foreach (Wall wall in All)
            {
                Check(wall, outlines.Count + 1);
                Edge[] outline = Edge.OutlineOf(wall, outlines.Count, edges.Count);
                outlines.Add(outline);
                edges.AddRange(outline);
            }
            index = new EdgeIndex(edges);
        }

        /// <summary>The walls, as for drawing.</summary>
        public IReadOnlyList<Wall> All { get; }

        /// <summary>Whether a point at a height is in a wall, or on its outline.</summary>
        public bool Contains(Spot at, int z)
        {
            foreach (Edge[] outline in outlines)
            {
                if (outline.Length > 0 && outline[0].Blocks(z) && Edge.Locate(outline, new Vector(at)) >= 0) return true;
            }
            return false;
        }

        /// <summary>Follows a straight path whose height goes from one z to another. A wall that it starts inside does not stop it.</summary>
        public bool Cast(Spot from, Spot to, int fromZ, int toZ, out Contact contact)
        {
            var leg = new Leg(new Vector(from), new Vector(to), fromZ, toZ);
            Touch touch = index.FirstTouch(leg);
            Edge edge = touch.Edge;
            contact = edge == null ? default(Contact) : new Contact { Wall = edge.Wall, At = touch.On(leg).Spot, SideFrom = edge.From.Spot, SideTo = edge.To.Spot };
            return edge != null;
        }

        /// <summary>
        /// Gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those that it
        /// meets, and stays within the bounds, if there are any: min x, min y, max x, max y. However far the goal is, it passes through no wall.
        /// </summary>
        public Spot Slide(Spot from, Spot goal, int z, int[] bounds = null)
        {
            Box box = bounds == null
                ? new Box(new Vector(int.MinValue, int.MinValue), new Vector(int.MaxValue, int.MaxValue))
                : new Box(new Vector(bounds[0], bounds[1]), new Vector(bounds[2], bounds[3]));
            Vector at = new Vector(from), to = box.Clamp(new Vector(goal)), heading = to - at;
            for (int i = 0; i < MaxLegs; i++)
            {
                var leg = new Leg(at, to, z, z);
                Touch first = index.FirstTouch(leg);
                if (first.Edge == null) return to.Spot;
                Leg onward = WayOn(leg, first, box);
                at = onward.From;
                to = onward.To;
                // In a corner, it would slide back out.
                if (Wide.CompareProducts(to.X - at.X, heading.X, at.Y - to.Y, heading.Y) <= 0) break;
            }
            return at.Spot;
        }

        // Where walls adjoin, a corner also has sides that lie within the other wall. Only a true one gives a free way on.
        private Leg WayOn(Leg leg, Touch first, Box bounds)
        {
            for (Touch touch = first; touch.Edge != null && touch.Compare(first) == 0; touch = index.FirstTouch(leg, touch.Edge.Number + 1))
            {
                Leg onward = Deflect(leg, touch, bounds);
                if (IsFree(onward)) return onward;
            }
            return Deflect(leg, first, bounds);
        }

        // Leads from the last free point of a path to its goal, moved to the near side of the edge.
        private Leg Deflect(Leg leg, Touch touch, Box bounds)
        {
            Vector stop = bounds.Clamp(touch.PushOut(touch.On(leg)));
            if (!IsFree(new Leg(leg.From, stop, leg.FromZ, leg.ToZ))) stop = leg.From;
            return new Leg(stop, bounds.Clamp(touch.PushOut(leg.To)), leg.FromZ, leg.ToZ);
        }

        private bool IsFree(Leg leg) => index.FirstTouch(leg).Edge == null;

        private static void Check(Wall wall, int number)
        {
            if (wall?.Points == null) throw new ArgumentException($"wall {number} has no points");
            foreach (int[] point in wall.Points)
            {
                if (point == null || point.Length != 2) throw new ArgumentException($"wall {number}: a point is not an x and a y");
                if (Math.Min(point[0], point[1]) < -MaxCoordinate || Math.Max(point[0], point[1]) > MaxCoordinate)
                {
                    throw new ArgumentException($"wall {number}: the point [{point[0]} {point[1]}] is further than {MaxCoordinate} from the origin");
                }
            }
        }
    }
}
