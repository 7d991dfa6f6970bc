using System;

namespace Douki.Smooth
{
    /// <summary>What the player sees when a prediction turns out wrong. The defaults suit a max_speed of 500: scale the distances with yours.</summary>
    public sealed class Easing
    {
        /// <summary>Errors stay unseen until they add up to more than this many units.</summary>
        public double Ignore = 5;

        /// <summary>An error of more than this many units is a teleport, and is shown at once.</summary>
        public double Snap = 500;

        /// <summary>An error in between halves this often.</summary>
        public TimeSpan HalfLife = TimeSpan.FromMilliseconds(80);
    }

    /// <summary>How far from its prediction an entity is being drawn.</summary>
    internal sealed class Drift
    {
        // An error that has been eased down to this many units is gone.
        private const double EasedOut = 0.01;

        private readonly Easing easing;
        private Point offset;
        private bool fading;
        private double excused; // How much of the offset is a dash, which is no teleport however long it is.
        private TimeSpan last;

        public Drift(Easing easing) { this.easing = easing ?? new Easing(); }

        /// <summary>Keeps the entity where it is on screen, though its prediction has jumped.</summary>
        public void Absorb(Point from, Point to, TimeSpan now)
        {
            offset = At(now) + (from - to);
            if (offset.Length > easing.Snap + excused) Clear();
            else if (offset.Length > easing.Ignore) fading = true;
        }

        /// <summary>Comes before absorbing a dash.</summary>
        public void Excuse(Point from, Point to) => excused = offset.Length + (from - to).Length;

        public Point At(TimeSpan now)
        {
            if (now <= last) return offset;
            if (fading)
            {
                offset *= Math.Pow(2, -(now - last).TotalSeconds / easing.HalfLife.TotalSeconds);
                if (offset.Length < EasedOut) Clear();
            }
            last = now;
            return offset;
        }

        public void Clear()
        {
            offset = default(Point);
            fading = false;
            excused = 0;
        }
    }
}
