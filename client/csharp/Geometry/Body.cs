using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>A body is Idle again once it has arrived or given up, except that it goes on Chasing for as long as its target exists.</summary>
    public enum OrderKind
    {
        /// <summary>It stands.</summary>
        Idle,

        /// <summary>It holds a direction.</summary>
        Steering,

        /// <summary>It walks to a goal.</summary>
        Going,

        /// <summary>It follows another body.</summary>
        Chasing,
    }

    /// <summary>What a body was last told to do.</summary>
    public struct BodyOrder
    {
        /// <summary>Which it is.</summary>
        public OrderKind Kind;

        /// <summary>Where it is going, where it last saw its target, or the direction in which it steers.</summary>
        public Spot Goal;

        /// <summary>The body that it chases.</summary>
        public uint Target;

        /// <summary>How near is near enough.</summary>
        public int Within;
    }

    /// <summary>A circle in a <see cref="BodySpace"/>. Its fields may be changed between steps.</summary>
    public sealed class Body
    {
        internal const long NoRecord = int.MaxValue * Vector.Fine, MaxSpeed = 1 << 24;

        /// <summary>Its centre.</summary>
        public Spot At;

        /// <summary>As in a <see cref="Smooth.Circle"/>.</summary>
        public int Radius, Z;

        /// <summary>It has bit n set if it passes through the walls and bodies of layer n.</summary>
        public uint Ignores;

        /// <summary>From 0 to 31. Two bodies pass through each other if either ignores the other's layer, or has no radius.</summary>
        public int Layer;

        /// <summary>In units a second.</summary>
        public int Speed;

        /// <summary>For a body that pushes others and is never pushed, such as a tower. It can still walk.</summary>
        public bool Fixed;

        // These are the fields of Body, walk and stride in Go, which explain them.
        internal Vector Fraction, Velocity;
        internal BodyOrder Told;
        internal readonly List<Spot> Points = new List<Spot>();
        internal long Beyond, Record, Stalled, Side;
        internal bool Lost, Short, Resting, Caught;
        internal Vector Place, Heading, LeftDetour, RightDetour;
        internal long Pace, Ahead, Sight, Dodge;
        internal Body Target;
        internal bool Blocked, Jammed, Queued;

        internal Body(uint id) { Id = id; }

        /// <summary>The number that it was added under.</summary>
        public uint Id { get; }

        /// <summary>Its shape, for queries.</summary>
        public Circle Circle => new Circle(At, Radius, Z, Ignores);

        /// <summary>Its order.</summary>
        public BodyOrder Order => Told;

        /// <summary>The points that it has yet to pass.</summary>
        public IReadOnlyList<Spot> Path => Points;

        /// <summary>How far its dash has yet to go.</summary>
        public Spot DashLeft { get; internal set; }

        /// <summary>How many steps are left of its dash.</summary>
        public int DashSteps { get; internal set; }

        // In fine units.
        internal long Size => Vector.Clamp(Radius, 0, Circle.MaxRadius) * Vector.Fine;

        internal Vector Centre => At;

        internal Vector Exact => Centre * Vector.Fine + Fraction;

        internal Vector Goal => Told.Goal;

        internal bool Walks => Told.Kind >= OrderKind.Going;

        /// <summary>Ends its order.</summary>
        public void Stop() => Begin(default(BodyOrder));

        /// <summary>Holds a direction, in which a length of 1,000 or more is its whole speed.</summary>
        public void Steer(int dx, int dy) => Begin(new BodyOrder { Kind = OrderKind.Steering, Goal = new Spot(dx, dy) });

        /// <summary>Walks round walls and other bodies, until its centre is within a distance of a goal. Repeating an order costs nothing.</summary>
        public void GoTo(Spot goal, int within = 0)
        {
            bool repeats = Goal.Is(goal) && Told.Within == within;
            if (repeats && Told.Kind == OrderKind.Idle && Resting)
            {
                Told.Kind = OrderKind.Going; // It keeps its place in a crowd that has arrived.
                Lost = true;
            }
            else if (!repeats || Told.Kind != OrderKind.Going) Begin(new BodyOrder { Kind = OrderKind.Going, Goal = goal, Within = within });
        }

        /// <summary>Follows another body, and rests whenever the gap between the two is within a distance.</summary>
        public void Chase(uint target, int within = 0)
        {
            if (Told.Kind != OrderKind.Chasing || Told.Target != target) Begin(new BodyOrder { Kind = OrderKind.Chasing, Target = target });
            Told.Within = within;
        }

        /// <summary>Moves it by so much over some steps, sliding along walls: a dash, or a knock-back. Its order waits meanwhile.</summary>
        public void Dash(Spot by, int steps)
        {
            DashLeft = by;
            DashSteps = Math.Max(steps, 1);
        }

        // Takes an order, and forgets how far it had come.
        internal void Begin(BodyOrder order)
        {
            Told = order;
            Follow();
            Short = Resting = Caught = false;
            Lost = Walks;
            Record = Lost ? NoRecord : 0;
            Stalled = Side = 0;
        }

        internal void Follow(params Spot[] path)
        {
            Points.Clear();
            Points.AddRange(path);
            Beyond = 0;
            for (int i = 1; i < path.Length; i++) Beyond += ((Vector)path[i - 1]).Distance(path[i]);
        }

        internal void PassPoint()
        {
            if (Points.Count > 1) Beyond -= ((Vector)Points[0]).Distance(Points[1]);
            Points.RemoveAt(0);
        }

        internal bool Collides(Body other) => ((Ignores >> other.Layer | other.Ignores >> Layer) & 1) == 0;

        // Whether two bodies have, or last had, one goal or target.
        internal bool Shares(Body other)
        {
            if (Told.Kind == OrderKind.Chasing || other.Told.Kind == OrderKind.Chasing) return Told.Kind == other.Told.Kind && Told.Target == other.Told.Target;
            return Goal.Is(other.Goal) && (Resting || Walks) && (other.Resting || other.Walks);
        }

        // Whether it stands its ground against another. One that has arrived does against those that come after it.
        // Of two that jam, the one with the greater goal does, so that a whole crowd has the right of way and a doorway clears.
        internal bool Holds(Body other)
        {
            if (Fixed || other.Fixed || other.Resting || !other.Walks) return Fixed;
            if (Resting) return Shares(other);
            Vector beyond = Goal - other.Goal;
            return (Jammed || other.Jammed) && Walks && !Shares(other) && (beyond.X > 0 || beyond.X == 0 && beyond.Y > 0);
        }

        // Slides it to a place in fine units. Walls know only whole ones, and the rest stays as its fraction.
        internal void MoveTo(Probe probe, Vector place)
        {
            const long half = Vector.Fine / 2;
            Vector goal = new Vector((place.X + half) >> 8, (place.Y + half) >> 8), reached = probe.Move(At, goal);
            if (probe.Radius == 0) reached = probe.Free(reached);
            // A slanted wall turns a slight push into a whole unit sideways, and a crowd would never settle.
            if (reached.Is(goal) || (reached * Vector.Fine - place).Length < (Centre * Vector.Fine - place).Length || !probe.Fits(At)) At = reached.Spot;
            Fraction = new Box(new Vector(-half, -half), new Vector(half - 1, half - 1)).Clamp(place - Centre * Vector.Fine);
        }
    }
}
