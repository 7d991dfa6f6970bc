using System;

namespace Douki
{
    /// <summary>A fixed-point position or direction in the plane. It rounds and overflows as Num does.</summary>
    [Serializable]
    public struct Vec : IEquatable<Vec>
    {
        public Num X, Y;

        public Vec(Num x, Num y)
        {
            X = x;
            Y = y;
        }

        public static Vec Zero => default(Vec);

        public static Vec operator +(Vec v, Vec w) => new Vec(v.X + w.X, v.Y + w.Y);
        public static Vec operator -(Vec v, Vec w) => new Vec(v.X - w.X, v.Y - w.Y);
        public static Vec operator *(Vec v, Num by) => new Vec(v.X * by, v.Y * by);
        public static bool operator ==(Vec v, Vec w) => v.X == w.X && v.Y == w.Y;
        public static bool operator !=(Vec v, Vec w) => !(v == w);

        /// <summary>The dot product. Its sign is right even when its size stops at Min or Max.</summary>
        public Num Dot(Vec w)
        {
            if (this == w && w == new Vec(Num.Min, Num.Min)) return Num.Max; // The one sum that a long cannot hold.
            return Num.Saturate(((long)X.Steps * w.X.Steps + (long)Y.Steps * w.Y.Steps) / Num.StepsInOne);
        }

        /// <summary>The cross product: positive when the shorter way to w leads from the x axis toward the y axis.</summary>
        public Num Cross(Vec w) => Num.Saturate(((long)X.Steps * w.Y.Steps - (long)Y.Steps * w.X.Steps) / Num.StepsInOne);

        /// <summary>The length, with no overflow in between.</summary>
        public Num Len() => Zero.Distance(this);

        /// <summary>The distance to w, with no overflow in between.</summary>
        public Num Distance(Vec w)
        {
            long x = Gap(X, w.X), y = Gap(Y, w.Y);
            return Larger(x, y) > int.MaxValue ? Num.Max : Num.Saturate(Num.Root(x * x + y * y));
        }

        /// <summary>Whether w is at most radius away. It is exact, and quicker than Distance.</summary>
        public bool Within(Vec w, Num radius)
        {
            long x = Gap(X, w.X), y = Gap(Y, w.Y), r = radius.Steps;
            return Larger(x, y) <= r && x * x + y * y <= r * r;
        }

        /// <summary>The vector stretched or shrunk to a length. The zero vector stays as it is.</summary>
        public Vec WithLen(Num length) => Along(X.Steps, Y.Steps, length);

        /// <summary>The point one step on the way to target, or the target if it is that near.</summary>
        public Vec Toward(Vec target, Num step) =>
            Within(target, step) ? target : this + Along(Gap(X, target.X), Gap(Y, target.Y), step);

        /// <summary>This at a share of 0 and w at One.</summary>
        public Vec Lerp(Vec w, Num share) => new Vec(X.Lerp(w.X, share), Y.Lerp(w.Y, share));

        /// <summary>The angle from the x axis, as Trig.Atan2 gives it.</summary>
        public Num Angle() => Trig.Atan2(Y, X);

        /// <summary>The vector turned by an angle, from the x axis toward the y axis.</summary>
        public Vec Rotate(Num by)
        {
            var turn = new Vec(Trig.Sin(by), Trig.Cos(by));
            return new Vec(Cross(turn), Dot(turn));
        }

        public bool Equals(Vec other) => this == other;
        public override bool Equals(object other) => other is Vec && this == (Vec)other;
        public override int GetHashCode() => unchecked(X.Steps * 31 + Y.Steps);
        public override string ToString() => $"({X}, {Y})";

        private static long Gap(Num from, Num to) => (long)to.Steps - from.Steps;

        private static long Larger(long x, long y) => Math.Max(Math.Abs(x), Math.Abs(y));

        private static Vec Along(long x, long y, Num length)
        {
            if (x == 0 && y == 0) return Zero;
            // At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
            long factor = 1, larger = Larger(x, y);
            while (larger * factor < 1L << 31) factor *= 2;
            var wide = new Vec(Num.Raw((int)(x * factor / 4)), Num.Raw((int)(y * factor / 4)));
            Num size = wide.Len();
            return new Vec(wide.X.MulDiv(length, size), wide.Y.MulDiv(length, size));
        }
    }
}
