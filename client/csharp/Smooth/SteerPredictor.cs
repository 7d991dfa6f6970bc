using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>
    /// Moves the player's own entity at once under server authority: it starts from the
    /// server's last position, and adds the steering that this position does not yet include.
    /// </summary>
    public sealed class SteerPredictor
    {
        // How many of its own messages it remembers. Past it, the oldest is forgotten.
        private const int MaxUnanswered = 256;

        // The length of a Steer that asks for max_speed.
        internal const double FullSteer = 1000;

        // How much later than usual, besides a tick, an answer may be.
        private const long AnswerGrace = 200 * Nanos.Millisecond;

        private readonly uint entity;
        private readonly int tickRate;
        private readonly Drift drift;
        private readonly OwnBody body;
        private readonly Steer message = new Steer();

        // The last one that was answered, and then all since.
        private readonly List<Sent> steers = new List<Sent>(MaxUnanswered) { default(Sent) };

        // The server's last position, and the moment of our own steering that it has reached.
        private Point known;
        private long knownAt;
        private int maxSpeed;
        private Dashing dash;
        private long roundTrip = 500 * Nanos.Millisecond; // An assumption until a Steer has been answered.

        /// <summary>Makes a predictor whose entity is at rest. The numbers come from Welcome and its label.</summary>
        /// <param name="entity">The player's own.</param>
        /// <param name="tickRate">At least 1.</param>
        /// <param name="maxSpeed">In units a second.</param>
        /// <param name="bounds">The world's: min x, min y, max x, max y.</param>
        /// <param name="easing">Null for the default.</param>
        public SteerPredictor(uint entity, int tickRate, int maxSpeed, int[] bounds, Easing easing = null)
        {
            if (bounds == null || bounds.Length != 4) throw new ArgumentException("the bounds are min x, min y, max x and max y", nameof(bounds));
            this.entity = entity;
            this.tickRate = JitterBuffer.CheckTickRate(tickRate);
            this.maxSpeed = maxSpeed;
            body = new OwnBody((int[])bounds.Clone());
            drift = new Drift(easing);
        }

        /// <summary>The walls of the match's map, along which the prediction slides as the server does, or null.</summary>
        public Walls Walls { get { return body.Walls; } set { body.Walls = value; } }

        /// <summary>The facing that the next Steer carries, in a world of three dimensions.</summary>
        public ushort Yaw { get; set; }

        /// <summary>Whether the entity has entered the world.</summary>
        public bool Placed { get; private set; }

        /// <summary>Changes direction now, and gives the message to send, which is good until the next call.</summary>
        public Steer Steer(int dx, int dy, TimeSpan now)
        {
            var direction = new Point(dx, dy);
            message.Seq = steers[steers.Count - 1].Seq + 1;
            message.Dx = dx;
            message.Dy = dy;
            message.Yaw = Yaw;
            if (steers.Count == MaxUnanswered) steers.RemoveAt(0);
            steers.Add(new Sent { Seq = message.Seq, At = Nanos.Of(now), Heading = direction * (1 / Math.Max(direction.Length, FullSteer)) });
            return message;
        }

        /// <summary>Starts at once a dash that the game has asked its rules for. The server's own dash replaces it, and if none comes, the entity eases back.</summary>
        public void Dash(int dx, int dy, int ticks, TimeSpan now) => dash = DashOf(dx, dy, ticks, Nanos.Of(now), false);

        /// <summary>Takes each World message as it comes in. It learns from them the entity's speed, radius and dashes, and which doors are open.</summary>
        public void Receive(World update, TimeSpan now)
        {
            Point before = Predict(now);
            knownAt = Answer(update.Seq, Ticks((long)update.Tick - update.SeqTick), Nanos.Of(now));
            maxSpeed = update.Speed ?? maxSpeed;
            body.Receive(update);
            // With no Steer yet, nothing ties the server's ticks to our clock.
            long start = update.Seq == 0 ? Nanos.Of(now) : knownAt;
            // A dash that is under way keeps its timing, or the link's jitter would carry it past its end.
            long kept = dash.End - Ticks(update.DashTicks ?? 0);
            if (Math.Abs(kept - start) < AnswerGrace) start = kept;
            if (update.DashTicks != null) dash = DashOf(update.DashX ?? 0, update.DashY ?? 0, update.DashTicks.Value, start, true);
            else if (dash.Told) dash = default(Dashing);
            foreach (Entity entered in update.Entered)
            {
                if (entered.Id != entity) continue;
                known = new Point(entered.X, entered.Y);
                body.Z = entered.Z;
                Placed = true;
                drift.Clear();
                return;
            }
            foreach (Moved moved in update.Moved)
            {
                if (moved.Id != entity) continue;
                known = new Point(moved.X, moved.Y);
                body.Z = moved.Z;
            }
            Point after = Predict(now);
            if (dash.Told) drift.Excuse(before, after);
            drift.Absorb(before, after, now);
            if (update.Jumped.Contains(entity)) drift.Clear();
        }

        /// <summary>Takes a Correction, which answers a Steer that changed nothing in view, such as a stop.</summary>
        public void Correct(Correction correction, TimeSpan now)
        {
            Point before = Predict(now);
            known = new Point(correction.X, correction.Y);
            knownAt = Answer(correction.Seq, 0, Nanos.Of(now));
            drift.Absorb(before, Predict(now), now);
        }

        /// <summary>Where to draw the entity, once it is <see cref="Placed"/>.</summary>
        public Point At(TimeSpan now)
        {
            Point place = Predict(now);
            return body.Slide(place, place + drift.At(now));
        }

        // Forgets the steering before seq, which the server had held for so long before its last tick, and gives the moment that this tick has reached.
        private long Answer(uint seq, long held, long now)
        {
            long reached = now;
            for (int i = 0; i < steers.Count; i++)
            {
                if (steers[i].Seq != seq) continue;
                steers.RemoveRange(0, i);
                if (i > 0) roundTrip = Math.Max(0, now - steers[0].At - held);
                // With no Steer yet, nothing ties the server's ticks to our clock.
                if (seq != 0) reached = steers[0].At + held + Ticks(1);
                break;
            }
            // However long the server held the answered steer, all of the next is still to come.
            return steers.Count > 1 ? Math.Min(reached, steers[1].At) : reached;
        }

        private Point Predict(TimeSpan time)
        {
            // An entity that stands still causes no World. So steering whose answer is overdue has not moved it.
            long now = Nanos.Of(time), from = Math.Max(knownAt, now - roundTrip - Ticks(1) - AnswerGrace);
            if (dash.Told && steers[0].Seq == 0) from = dash.Start;
            // On a quick link the server, which moves a whole tick at a time, gets ahead of us.
            // The way back mirrors the way on, so one who pushes against a wall stays there.
            if (from > now) return known * 2 - Travel(known, steers[0].Heading, from, 2 * from - now);
            // A dash goes on, however late its news is.
            Point place = dash.Told ? Travel(known, default(Point), dash.Start, Math.Min(from, dash.End)) : known;
            for (int i = 0; i < steers.Count; i++)
            {
                long until = i + 1 < steers.Count ? Math.Min(now, steers[i + 1].At) : now;
                place = Travel(place, steers[i].Heading, Math.Max(from, steers[i].At), until);
            }
            return place;
        }

        // Meets walls a tick's step at a time, as the server does.
        private Point Travel(Point place, Point heading, long from, long until)
        {
            for (long next; from < until; from = next)
            {
                bool dashes = from >= dash.Start && from < dash.End;
                next = Math.Min(until, dashes ? dash.End : from < dash.Start ? dash.Start : until);
                if (!body.IsFree) next = Math.Min(next, from + Ticks(1));
                Point to = place + (dashes ? dash.Velocity : heading * maxSpeed) * Nanos.Seconds(next - from);
                place = body.Slide(place, to);
            }
            return place;
        }

        private Dashing DashOf(int dx, int dy, long ticks, long start, bool told) =>
            new Dashing { Start = start, End = start + Ticks(ticks), Velocity = new Point(dx, dy) * ((double)tickRate / Math.Max(ticks, 1)), Told = told };

        private long Ticks(long count) => count * Nanos.Second / tickRate;

        // It takes the place of steering, between two moments of our own.
        private struct Dashing
        {
            public long Start, End;
            public Point Velocity;
            public bool Told; // It is the server's word, and not the game's guess.
        }

        private struct Sent
        {
            public uint Seq;
            public long At;
            public Point Heading; // At most 1 long.
        }
    }
}
