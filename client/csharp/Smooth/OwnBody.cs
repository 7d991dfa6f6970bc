using System.Collections.Generic;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>The player's own entity as the walls meet it.</summary>
    internal sealed class OwnBody
    {
        public int Z;

        private readonly int[] bounds;

        // Kept apart from the walls, since doors may open before the game has fetched those.
        private readonly HashSet<int> open = new HashSet<int>();
        private int radius;
        private Walls given, walls;

        public OwnBody(int[] bounds) { this.bounds = bounds; }

        /// <summary>Whether it is a point with no walls.</summary>
        public bool IsFree => walls == null;

        public Walls Walls
        {
            get { return given; }
            set
            {
                given = value;
                walls = (given ?? (radius > 0 ? Walls.None : null))?.Within(bounds).WithOpen(open);
            }
        }

        public void Receive(World update)
        {
            if (update.Radius == null && update.Opened.Count + update.Closed.Count == 0) return;
            radius = unchecked((int?)update.Radius) ?? radius;
            foreach (uint door in update.Closed) open.Remove(unchecked((int)door));
            foreach (uint door in update.Opened) open.Add(unchecked((int)door));
            Walls = given;
        }

        /// <summary>The server's slide, on whole units. It keeps the fraction, which rounds to the same place again.</summary>
        public Point Slide(Point from, Point to)
        {
            if (bounds != null) to = new Point(Point.Clamp(to.X, bounds[0], bounds[2]), Point.Clamp(to.Y, bounds[1], bounds[3]));
            if (IsFree) return to;
            Spot goal = to.Rounded, reached = walls.Move(new Circle(from.Rounded, radius, Z), goal);
            return to + (new Point(reached.X, reached.Y) - new Point(goal.X, goal.Y));
        }
    }
}
