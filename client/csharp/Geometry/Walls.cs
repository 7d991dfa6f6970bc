using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Smooth
{
    /// <summary>
    /// Some walls, their bounds, and which doors are open. It is all in integers, so the server and every client get the same
    /// answers. It never changes, so any thread may use it. The methods that give a changed one are cheap.
    /// </summary>
    public sealed class Walls
    {
        private readonly Layout layout;
        private readonly Box bounds;
        private readonly bool[] open;

        /// <summary>Makes a map. Its doors are closed, and it has no bounds.</summary>
        /// <exception cref="ArgumentException">A point is not an x and a y within 2^24 of the origin, or a layer is not from 0 to 31.</exception>
        public Walls(IEnumerable<Wall> walls) : this(new Layout(walls), new Box(null), null) { }

        private Walls(Layout layout, Box bounds, bool[] open)
        {
            this.layout = layout;
            this.bounds = bounds;
            this.open = open ?? new bool[layout.Doors.Count];
        }

        /// <summary>A map with no walls.</summary>
        public static Walls None { get; } = new Walls(new Wall[0]);

        /// <summary>The walls, as for drawing.</summary>
        public IReadOnlyList<Wall> All => layout.All;

        /// <summary>The doors' names, in the order of their first walls. A door's number is its index.</summary>
        public IReadOnlyList<string> Doors => layout.Doors;

        /// <summary>The same with bounds: min x, min y, max x, max y. Moves and paths keep the whole of a circle inside them.</summary>
        public Walls Within(int[] bounds) => new Walls(layout, new Box(bounds), open);

        /// <summary>Whether there is an open door of that name.</summary>
        public bool IsOpen(string door) => layout.Doors.Contains(door) && open[layout.Doors.IndexOf(door)];

        /// <summary>The numbers of the open doors, in order.</summary>
        public int[] Open() => Enumerable.Range(0, open.Length).Where(door => open[door]).ToArray();

        /// <summary>The same with these doors open, and all others closed. A number that is no door's changes nothing.</summary>
        public Walls WithOpen(IEnumerable<int> doors)
        {
            var changed = new bool[open.Length];
            foreach (int door in doors.Where(door => door >= 0 && door < open.Length)) changed[door] = true;
            return changed.SequenceEqual(open) ? this : new Walls(layout, bounds, changed);
        }

        /// <summary>The same with one door opened or closed.</summary>
        /// <exception cref="ArgumentException">There is no such door.</exception>
        public Walls WithDoor(string door, bool isOpen)
        {
            int[] number = { layout.Doors.IndexOf(door) };
            if (number[0] < 0) throw new ArgumentException($"there is no door \"{door}\"; the doors are: {string.Join(", ", Doors)}");
            return WithOpen(isOpen ? Open().Concat(number) : Open().Except(number));
        }

        /// <summary>Whether a point at a height is in a wall, or on its outline.</summary>
        public bool Contains(Spot at, int z) => Probe(new Circle(at, 0, z)).Contains(at);

        /// <summary>Follows a ray whose height goes from one z to another. A wall that it starts inside does not stop it.</summary>
        public bool Cast(Spot from, Spot to, int fromZ, int toZ, out Contact contact) => Cast(new Circle(from, 0, fromZ), to, toZ, out contact);

        /// <summary>
        /// Gives where a point at height z ends up that heads for a goal. It keeps a unit away from walls, slides along those that it
        /// meets, and stays within the bounds, if there are any: min x, min y, max x, max y. However far the goal is, it passes through no wall.
        /// </summary>
        public Spot Slide(Spot from, Spot goal, int z, int[] bounds = null)
        {
            Probe probe = Probe(new Circle(from, 0, z));
            probe.Bounds = new Box(bounds);
            return probe.SlidePoint(from, probe.Bounds.Clamp(goal)).Spot;
        }

        /// <summary>Whether a circle is within the bounds and overlaps no wall. It may touch one.</summary>
        public bool Fits(Circle circle) => Probe(circle).Fits(circle.At);

        /// <summary>The nearest place where a circle fits. If it fits nowhere, it stays.</summary>
        public Spot Free(Circle circle) => Probe(circle).Free(circle.At).Spot;

        /// <summary>
        /// Where a circle ends up that heads for a goal. It slides along the walls that it meets, and passes through none at any speed.
        /// One that does not fit is freed first. A point moves as by <see cref="Slide"/>, and is freed if that stops it inside a wall.
        /// </summary>
        public Spot Move(Circle circle, Spot goal) => Probe(circle).Move(circle.At, goal).Spot;

        /// <summary>Whether a circle can go straight to a place. For a point, that is a line of sight.</summary>
        public bool Clear(Circle circle, Spot to) => Probe(circle).Clear(circle.At, to);

        /// <summary>Gives the first wall that a circle meets on its straight way to a place.</summary>
        public bool Sweep(Circle circle, Spot to, out Contact contact)
        {
            if (circle.Size == 0) return Cast(circle, to, circle.Z, out contact);
            Edge edge = Probe(circle).Sweep(circle.At, to, out Vector stop);
            contact = edge == null ? default(Contact) : edge.ContactAt(stop);
            return edge != null;
        }

        /// <summary>Finds a short way for a circle, through no gap that is too narrow and no door that is closed.</summary>
        public WalkPath Path(Circle circle, Spot goal) => Search.Find(Walker(circle), circle.At, goal);

        /// <summary>Gets ready for the paths of circles like this one, as the first of them otherwise does.</summary>
        public void Prepare(Circle circle) => layout.GraphFor(Walker(circle));

        internal Probe Probe(Circle c) =>
            new Probe { Layout = layout, Open = open, Bounds = bounds.Shrunk(c.Size), Radius = c.Size, Z = c.Z, Ignores = c.Ignores };

        // Keeps a point a unit away from walls, as sliding does.
        private Probe Walker(Circle circle) => Probe(circle).WithRadius(Math.Max(circle.Size, 1));

        private bool Cast(Circle point, Spot to, int toZ, out Contact contact)
        {
            Touch touch = Probe(point).FirstTouch(point.At, to, toZ);
            contact = touch.Edge == null ? default(Contact) : touch.Edge.ContactAt(touch.On(point.At, to));
            return touch.Edge != null;
        }
    }
}
