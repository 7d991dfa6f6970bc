using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>It says that a body's walk has ended.</summary>
    public struct WalkEvent
    {
        /// <summary>The body's id.</summary>
        public uint Body;

        /// <summary>
        /// True if it is at its goal, or as near as those that came before it allow. One that chases arrives each time that it catches up.
        /// False if it has come as near as the walls allow, has been held up for ten seconds, or its target is gone.
        /// </summary>
        public bool Arrived;
    }

    /// <summary>What a sweep met first.</summary>
    public struct SweepHit
    {
        /// <summary>Null if it was a wall.</summary>
        public Body Body;

        /// <summary>The wall's index in <see cref="Walls.All"/>, or -1.</summary>
        public int Wall;

        /// <summary>Where the circle's centre has come to.</summary>
        public Spot At;
    }

    /// <summary>
    /// Bodies among walls. They slide along those, push each other apart, and walk where they are told.
    /// All that a step depends on is in <see cref="Save"/>, besides the walls, the bounds, the rate and the budget.
    /// Go and TypeScript call it Space, a name that Unity has taken.
    /// </summary>
    public sealed partial class BodySpace
    {
        private const long Fine = Vector.Fine, One = Vector.One;

        private readonly long rate;
        private readonly List<WalkEvent> events = new List<WalkEvent>();
        private readonly Crowd crowd = new Crowd();
        private List<Body> bodies = new List<Body>();
        private long steps;
        private long debt; // What searches took beyond the budget.
        private uint served; // The last body that got a search.

        /// <summary>Makes one with no bodies. Null is no walls.</summary>
        public BodySpace(Walls walls, int stepsPerSecond)
        {
            Walls = walls ?? Walls.None;
            rate = Math.Max(stepsPerSecond, 1);
        }

        /// <summary>The work that path searches may take in a step. Bodies take turns, and wait for a later step once it is spent.</summary>
        public int Budget { get; set; } = 200000;

        /// <summary>Its walls, with the doors as they are now.</summary>
        public Walls Walls { get; private set; }

        /// <summary>By id. Add and Remove change the list.</summary>
        public IReadOnlyList<Body> Bodies => bodies;

        /// <summary>Opens or closes a door, and throws if there is none of that name. Bodies then look for new paths.</summary>
        public void SetDoor(string door, bool open)
        {
            Walls before = Walls;
            Walls = before.WithDoor(door, open);
            foreach (Body b in bodies)
            {
                if (Walls == before || !b.Walks) continue;
                b.Lost = true;
                b.Record = Smooth.Body.NoRecord;
            }
        }

        /// <summary>Puts a body in, in place of any with that id.</summary>
        public Body Add(uint id, Circle circle, int speed = 0, int layer = 0, bool isFixed = false)
        {
            var b = new Body(id) { At = circle.At, Radius = circle.Radius, Z = circle.Z, Ignores = circle.Ignores, Speed = speed, Layer = layer, Fixed = isFixed };
            Remove(id);
            bodies.Insert(IndexOf(id), b);
            return b;
        }

        /// <summary>Takes a body out, if it is there.</summary>
        public void Remove(uint id)
        {
            if (Body(id) != null) bodies.RemoveAt(IndexOf(id));
        }

        /// <summary>Finds one by its id, or gives null.</summary>
        public Body Body(uint id)
        {
            int i = IndexOf(id);
            return i < bodies.Count && bodies[i].Id == id ? bodies[i] : null;
        }

        /// <summary>Moves every body once. None ends in a wall. The next step overwrites the events.</summary>
        public IReadOnlyList<WalkEvent> Step()
        {
            steps++;
            events.Clear();
            foreach (Body b in bodies) Watch(b);
            Plan();
            foreach (Body b in bodies) Aim(b);
            crowd.Pair(bodies);
            for (int i = 0; i < crowd.Pairs.Count; i++) Notice(crowd.Pairs[i], crowd.Pairs[i ^ 1]);
            foreach (Body b in bodies) Advance(b);
            crowd.Separate();
            foreach (Body b in bodies)
            {
                Vector before = b.Exact;
                b.MoveTo(Walls.Probe(b.Circle), b.Place);
                b.Velocity = default(Box).Grown(b.Pace).Clamp(b.Exact - before);
            }
            return events;
        }

        /// <summary>The pairs of bodies that collide and are at most a unit apart. Each has the lower id as its key, and they are in order.</summary>
        public List<KeyValuePair<uint, uint>> Touching()
        {
            foreach (Body b in bodies)
            {
                b.Place = b.Exact;
                b.Sight = b.Size + Fine;
            }
            crowd.Pair(bodies);
            var pairs = new List<KeyValuePair<uint, uint>>();
            for (int i = 0; i < crowd.Pairs.Count; i++)
            {
                Body a = crowd.Pairs[i], b = crowd.Pairs[i ^ 1];
                if (a.Id < b.Id && (a.Place - b.Place).Shorter(a.Size + b.Size + Fine + 1)) pairs.Add(new KeyValuePair<uint, uint>(a.Id, b.Id));
            }
            pairs.Sort((p, q) => p.Key != q.Key ? p.Key.CompareTo(q.Key) : p.Value.CompareTo(q.Value));
            return pairs;
        }

        /// <summary>The bodies that a circle overlaps or touches, by id. Its radius may be any size.</summary>
        public List<Body> Overlap(Circle circle) =>
            bodies.FindAll(b => Heeds(circle, b) && b.Centre.Distance(circle.At) <= circle.Radius * Fine + b.Size);

        /// <summary>Gives the first wall or body that a circle meets on its straight way to a place. It passes through the body with the id skip.</summary>
        public bool Sweep(Circle circle, Spot to, uint skip, out SweepHit hit)
        {
            hit = Walls.Sweep(circle, to, out Contact contact) ? new SweepHit { Wall = contact.Wall, At = contact.At } : new SweepHit { Wall = -1, At = to };
            Vector from = circle.At, step = (to - from).Stride;
            var way = new Segment(from, from + step);
            long least = from.Distance(hit.At) + 1;
            foreach (Body b in bodies)
            {
                long reach = circle.Size + b.Size / Fine;
                if (b.Id == skip || !Heeds(circle, b) || !way.Box.Grown(reach).Holds(b.At) || !way.Cuts(b.At, reach)) continue;
                long ahead = Wide.Scale(way.Along.Dot(b.At - from), Fine, way.Length, false), aside = Wide.Scale(way.Side(b.At), Fine, way.Length, false);
                long gone = Math.Max(0, ahead - Vector.Root(Math.Max(0, reach * Fine * reach * Fine - aside * aside)));
                if (gone >= least) continue;
                least = gone;
                hit = new SweepHit { Body = b, Wall = -1, At = (from + way.Along.Scaled(gone, way.Length * Fine, false)).Spot };
            }
            return hit.Body != null || hit.Wall >= 0;
        }

        private static bool Heeds(Circle circle, Body b) => (circle.Ignores >> b.Layer & 1) == 0;

        // Finds paths for the bodies that need one, beginning after the last that got one.
        private void Plan()
        {
            debt = Math.Max(0, debt - Budget);
            for (int i = 0, first = IndexOf(served + 1L); i < bodies.Count && debt < Budget; i++)
            {
                Body b = bodies[(first + i) % bodies.Count];
                if (!b.Lost || b.Resting) continue;
                WalkPath path = Walls.Path(b.Circle, b.Told.Goal);
                b.Follow(path.Points);
                b.Short = b.Goal.Distance(path.Points[path.Points.Length - 1]) > NearEnough(b);
                b.Lost = false;
                served = b.Id;
                debt += path.Work;
            }
        }

        // Where the body with an id is, or would go.
        private int IndexOf(long id)
        {
            int low = 0;
            for (int high = bodies.Count; low < high;)
            {
                int middle = (low + high) / 2;
                if (bodies[middle].Id < id) low = middle + 1;
                else high = middle;
            }
            return low;
        }
    }
}
