using System;

namespace Douki.Smooth
{
    /// <summary>A position on screen, in world units. Its floats are for drawing, not for lockstep state.</summary>
    public struct Point
    {
        /// <summary>A coordinate.</summary>
        public double X, Y;

        /// <summary>Makes one from its coordinates.</summary>
        public Point(double x, double y) { X = x; Y = y; }

        internal double Length => Math.Sqrt(X * X + Y * Y);

        internal Spot Rounded => new Spot(Round(X), Round(Y));

        /// <summary>The sum.</summary>
        public static Point operator +(Point a, Point b) => new Point(a.X + b.X, a.Y + b.Y);

        /// <summary>The difference.</summary>
        public static Point operator -(Point a, Point b) => new Point(a.X - b.X, a.Y - b.Y);

        /// <summary>The point, scaled.</summary>
        public static Point operator *(Point a, double factor) => new Point(a.X * factor, a.Y * factor);

        internal static double Clamp(double value, double low, double high) => Math.Min(Math.Max(value, low), high);

        private static int Round(double value) => (int)Clamp(Math.Floor(value + 0.5), int.MinValue, int.MaxValue);
    }
}
