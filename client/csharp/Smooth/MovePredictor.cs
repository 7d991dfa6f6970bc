using System;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>
    /// Holds the player's own position under client authority. After a Correction it goes
    /// on from the server's position, with the steps that were taken since the refused Move.
    /// </summary>
    public sealed class MovePredictor
    {
        private const uint MaxUnanswered = 256;

        private readonly uint entity;
        private readonly Drift drift;
        private readonly Point[] sent = new Point[MaxUnanswered]; // What walked was at each recent Move, by seq.
        private readonly Move move = new Move();
        private readonly OwnBody body;
        private uint epoch; // That of the last Correction.
        private Point walked; // The sum of all steps.
        private uint seq;

        /// <summary>Makes a predictor for the entity that Welcome names. A null easing is the default one, and null bounds are the whole plane.</summary>
        public MovePredictor(uint entity, Easing easing = null, int[] bounds = null)
        {
            body = new OwnBody(bounds);
            this.entity = entity;
            drift = new Drift(easing);
        }

        /// <summary>The walls of the match's map, along which <see cref="Step"/> slides, or null.</summary>
        public Walls Walls { get { return body.Walls; } set { body.Walls = value; } }

        /// <summary>The height that <see cref="Move"/> reports. The entity's entering and a Correction set it too.</summary>
        public int Z { get { return body.Z; } set { body.Z = value; } }

        /// <summary>The facing that <see cref="Move"/> reports.</summary>
        public ushort Yaw { get; set; }

        /// <summary>The top speed that the server last named, in units a second. While it is null, that is the match's max_speed.</summary>
        public int? Speed { get; private set; }

        /// <summary>Whether the entity has entered the world.</summary>
        public bool Placed { get; private set; }

        /// <summary>Where the entity is, for the game's own collisions.</summary>
        public Point Position { get; private set; }

        /// <summary>Takes each World message, to learn where the entity enters the world, when it jumps, its radius, and which doors are open.</summary>
        public void Receive(World update)
        {
            Speed = update.Speed ?? Speed;
            body.Receive(update);
            foreach (Entity entered in update.Entered)
            {
                if (entered.Id != entity) continue;
                Position = new Point(entered.X, entered.Y);
                Z = entered.Z;
                Yaw = unchecked((ushort)entered.Yaw);
                Placed = true;
                drift.Clear();
            }
            // The Correction for a teleport came first, and is not to be eased.
            if (update.Jumped.Contains(entity)) drift.Clear();
        }

        /// <summary>Moves the entity by so many units.</summary>
        public void Step(double dx, double dy)
        {
            Point step = new Point(dx, dy), to = Position + step;
            Position = body.Slide(Position, to);
            walked = walked + step + (Position - to);
        }

        /// <summary>Gives the message that reports the position, which is good until the next call, or null until the entity has entered the world.</summary>
        public Move Move()
        {
            if (!Placed) return null;
            sent[++seq % MaxUnanswered] = walked;
            Spot at = Position.Rounded;
            move.Seq = seq;
            move.X = at.X;
            move.Y = at.Y;
            move.Z = Z;
            move.Yaw = Yaw;
            move.Epoch = epoch;
            return move;
        }

        /// <summary>Takes a Correction as it comes in.</summary>
        public void Correct(Correction correction, TimeSpan now)
        {
            var place = new Point(correction.X, correction.Y);
            Z = correction.Z;
            epoch = correction.Epoch ?? 0;
            if (correction.Seq != 0 && unchecked(seq - correction.Seq) < MaxUnanswered)
            {
                place = body.Slide(place, place + (walked - sent[correction.Seq % MaxUnanswered]));
            }
            drift.Absorb(Position, place, now);
            Position = place;
        }

        /// <summary>Where to draw the entity, once it is <see cref="Placed"/>.</summary>
        public Point At(TimeSpan now) => Position + drift.At(now);
    }
}
