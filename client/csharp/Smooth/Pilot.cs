using System;
using Douki.Smooth;
using Douki.Wire;

namespace Douki
{
    /// <summary>Moves the player's own entity under either authority, and tells the server.</summary>
    internal sealed class Pilot
    {
        // This share of top speed passes the server's check, though rounding to whole units lengthens a path.
        private const double WalkShare = 0.95;

        // The most of one frame that is walked.
        private const double MaxWalkSeconds = 0.5;

        public uint Entity;

        /// <summary>Whether this connection has the entity in the world.</summary>
        public bool Placed;

        private readonly ISession session;
        private readonly Easing chosen;
        private int maxSpeed;

        // For a player, one of these two is set.
        private SteerPredictor steerer;
        private MovePredictor mover;

        // What the game wants outlasts a connection.
        private Spot direction;
        private ushort yaw;
        private bool faced;
        private bool driven; // Until the game moves the entity, the server does, and there is nothing to predict.

        private bool running; // The match takes a Steer, or keeps it for the next connection.
        private bool unsent; // The server has yet to hear of the last step.
        private TimeSpan last;

        public Pilot(ISession session, Easing chosen)
        {
            this.session = session;
            this.chosen = chosen;
        }

        public Walls Walls
        {
            set
            {
                if (steerer != null) steerer.Walls = value;
                if (mover != null) mover.Walls = value;
            }
        }

        public void Connect(uint entity, MatchConfig config)
        {
            Entity = entity;
            Placed = false;
            maxSpeed = config.World.MaxSpeed;
            Easing easing = chosen ?? (maxSpeed > 0 ? new Easing { Ignore = maxSpeed / 100.0, Snap = maxSpeed } : null);
            bool steers = config.World.Authority == "server";
            steerer = entity != 0 && steers ? new SteerPredictor(entity, config.TickRate, maxSpeed, config.World.Bounds, easing) : null;
            mover = entity != 0 && !steers ? new MovePredictor(entity, easing, config.World.Bounds) : null;
        }

        public void Stop() => running = Placed = false;

        /// <summary>Has the entity enter where the view has it.</summary>
        public void Place(ShownEntity own, TimeSpan now)
        {
            var update = new World();
            Spot at = own.Position.Rounded;
            update.Entered.Add().CopyFrom(new Entity { Id = own.Id, X = at.X, Y = at.Y, Z = (int)own.Z, Yaw = (uint)own.Yaw });
            Receive(update, now);
        }

        public void Receive(World update, TimeSpan now)
        {
            steerer?.Receive(update, now);
            mover?.Receive(update);
            Entity entered = null;
            foreach (Entity e in update.Entered)
                if (e.Id == Entity) entered = e;
            if (entered == null && update.Left.Contains(Entity)) Stop();
            if (entered == null || Placed) return;
            running = Placed = true;
            last = now;
            if (!faced) yaw = unchecked((ushort)entered.Yaw);
            if (driven) Drive(now);
        }

        public void Correct(Correction correction, TimeSpan now)
        {
            steerer?.Correct(correction, now);
            mover?.Correct(correction, now);
            unsent = driven;
        }

        public void Steer(Point way, TimeSpan now)
        {
            double scale = SteerPredictor.FullSteer / Math.Max(way.Length, 1);
            // It is NaN after normalising a vector of no length.
            Spot next = scale > 0 ? (way * scale).Rounded : default(Spot);
            if (next.X == direction.X && next.Y == direction.Y) return;
            direction = next;
            Drive(now);
        }

        public void Face(ushort next, TimeSpan now)
        {
            faced = true;
            if (next == yaw) return;
            yaw = next;
            Drive(now);
        }

        public void Step(Point step)
        {
            if (mover == null || !Placed || !(step.Length > 0)) return;
            mover.Step(step.X, step.Y);
            driven = unsent = true;
        }

        public void SetHeight(int z)
        {
            if (mover == null || !Placed || z == mover.Z) return;
            mover.Z = z;
            driven = unsent = true;
        }

        public void Dash(int dx, int dy, int ticks, TimeSpan now)
        {
            if (steerer == null) return;
            steerer.Dash(dx, dy, ticks, now);
            driven = true;
        }

        /// <summary>Does a frame's work, and gives where to draw the entity if that is predicted.</summary>
        public bool Update(TimeSpan now, out Point at)
        {
            double elapsed = Point.Clamp((now - last).TotalSeconds, 0, MaxWalkSeconds);
            last = now;
            at = default(Point);
            if (!Placed || !driven) return false;
            if (mover != null) Walk(elapsed);
            at = mover?.At(now) ?? steerer.At(now);
            return true;
        }

        /// <summary>Puts what the game has set in place of the server's older word.</summary>
        public void Pose(ref Keyframe drawn)
        {
            if (faced) drawn.Yaw = yaw;
            if (mover != null && Placed && driven) drawn.Z = mover.Z;
        }

        private void Walk(double seconds)
        {
            Step(new Point(direction.X, direction.Y) * (WalkShare * (mover.Speed ?? maxSpeed) * seconds / SteerPredictor.FullSteer));
            mover.Yaw = yaw;
            if (unsent) unsent = !session.Send(mover.Move());
        }

        // Follows any change in what the game wants.
        public void Drive(TimeSpan now)
        {
            driven = unsent = true;
            if (steerer == null || !running) return;
            steerer.Yaw = yaw;
            session.Send(steerer.Steer(direction.X, direction.Y, now));
        }
    }
}
