using System;

namespace Douki.Smooth
{
    /// <summary>
    /// Turns updates that arrive unevenly into an even clock of world ticks.
    /// That clock runs fast when more has arrived than jitter calls for, and slow when less has.
    /// </summary>
    public sealed class JitterBuffer
    {
        // Playback stays this far behind the latest arrivals, besides the tick being interpolated.
        private const double MarginSeconds = 0.02;

        // The jitter assumed before any has been seen, and the most that is covered. A longer gap is a stall, and not worth the delay.
        private const double FirstJitterSeconds = 0.04, MaxJitterSeconds = 0.2;

        // How slowly a late arrival is forgotten.
        private const double JitterMemorySeconds = 4;

        // How gently playback closes in on where it should be, and the most that it runs fast or slow, as a share of true speed.
        private const double CatchUpSeconds = 0.5, MaxSpeedChange = 0.08;

        // Playback that is further behind than this skips ahead.
        private const double MaxBehindSeconds = 0.5;

        private readonly double tickRate;
        private bool started;
        private TimeSpan last;
        private double playing; // The world's time on screen, in seconds.
        private double lateness; // Our time minus the world's, in seconds, for the latest of recent arrivals.

        /// <summary>Makes a buffer for a match's tick rate, which must be at least 1.</summary>
        public JitterBuffer(int tickRate) { this.tickRate = CheckTickRate(tickRate); }

        private double Target => last.TotalSeconds - lateness - 1 / tickRate - MarginSeconds;

        /// <summary>Notes the tick of a World message as it comes in.</summary>
        public void Arrived(uint tick, TimeSpan now)
        {
            double sent = tick / tickRate, late = now.TotalSeconds - sent;
            if (!started)
            {
                started = true;
                last = now;
                lateness = late + FirstJitterSeconds;
                playing = Target;
                return;
            }
            Advance(now);
            lateness = Point.Clamp(lateness + (late - lateness) / (JitterMemorySeconds * tickRate), late, late + MaxJitterSeconds);
            // The clock runs on through silence, which mostly means that nothing changed. If it was a delay
            // instead, the screen has stood still at the tick before this one, so go on from there.
            playing = Math.Min(playing, sent - 1 / tickRate);
        }

        /// <summary>The world tick to draw now, with its fraction. It is 0 until something has arrived.</summary>
        public double Tick(TimeSpan now)
        {
            if (!started) return 0;
            Advance(now);
            return playing * tickRate;
        }

        internal static int CheckTickRate(int tickRate)
        {
            if (tickRate < 1) throw new ArgumentOutOfRangeException(nameof(tickRate), "the tick rate must be at least 1; use the label's tick_rate");
            return tickRate;
        }

        private void Advance(TimeSpan now)
        {
            if (now <= last) return;
            double elapsed = (now - last).TotalSeconds;
            last = now;
            playing += elapsed;
            double behind = Target - playing, limit = MaxSpeedChange * elapsed;
            playing += behind > MaxBehindSeconds ? behind : Point.Clamp(behind * (1 - Math.Exp(-elapsed / CatchUpSeconds)), -limit, limit);
        }
    }
}
