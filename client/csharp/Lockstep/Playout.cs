using System;

namespace Douki
{
    /// <summary>
    /// Spreads turns that arrive unevenly over even time. A late turn holds the clock back,
    /// which leaves a cushion for the next, and the cushion then drains slowly.
    /// </summary>
    internal sealed class Playout
    {
        // While turns wait, play runs faster: a little for the first, which is only a cushion against
        // jitter, and by the length of the queue for the rest.
        private const double CushionSpeedUp = 0.02, SpeedUpPerSecondLate = 2;

        private readonly Terms terms;
        private long last;

        public Playout(Terms terms) { this.terms = terms; }

        /// <summary>From the turn shown to the next, 0 to 1.</summary>
        public double Progress { get; private set; } = 1;

        /// <summary>Says how many of the waiting turns are due.</summary>
        public uint Advance(uint waiting, long now)
        {
            long elapsed = Math.Max(now - last, 0);
            last = now;
            if (waiting > terms.LevelTurns)
            {
                Progress = 0;
                return waiting;
            }
            double speed = 1;
            if (waiting > 0) speed += CushionSpeedUp + SpeedUpPerSecondLate * (waiting - 1) * Nanos.Seconds(terms.Interval);
            Progress += speed * elapsed / terms.Interval;
            uint due = (uint)Math.Min(Progress, waiting);
            Progress = Math.Min(Progress - due, 1);
            return due;
        }
    }
}
