using System;

namespace Douki
{
    /// <summary>A fixed-point position or direction in space. It rounds and overflows as Num does.</summary>
    [Serializable]
    public struct Vec3 : IEquatable<Vec3>
    {
        public Num X, Y, Z;

        public Vec3(Num x, Num y, Num z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public static Vec3 Zero => default(Vec3);

        public static Vec3 operator +(Vec3 v, Vec3 w) => new Vec3(v.X + w.X, v.Y + w.Y, v.Z + w.Z);
        public static Vec3 operator -(Vec3 v, Vec3 w) => new Vec3(v.X - w.X, v.Y - w.Y, v.Z - w.Z);
        public static Vec3 operator *(Vec3 v, Num by) => new Vec3(v.X * by, v.Y * by, v.Z * by);
        public static bool operator ==(Vec3 v, Vec3 w) => v.X == w.X && v.Y == w.Y && v.Z == w.Z;
        public static bool operator !=(Vec3 v, Vec3 w) => !(v == w);

        /// <summary>The dot product. Its sign is right even when its size stops at Min or Max.</summary>
        public Num Dot(Vec3 w)
        {
            long x = (long)X.Steps * w.X.Steps, y = (long)Y.Steps * w.Y.Steps, z = (long)Z.Steps * w.Z.Steps, rough = x / 4 + y / 4 + z / 4;
            return Num.Saturate(Math.Abs(rough) > 1L << 48 ? rough : (x + y + z) / Num.StepsInOne); // Only such a sum can be too large for a long.
        }

        /// <summary>The cross product: the x axis crossed with the y axis is the z axis.</summary>
        public Vec3 Cross(Vec3 w) =>
            new Vec3(new Vec(Y, Z).Cross(new Vec(w.Y, w.Z)), new Vec(Z, X).Cross(new Vec(w.Z, w.X)), new Vec(X, Y).Cross(new Vec(w.X, w.Y)));

        /// <summary>The length, with no overflow in between.</summary>
        public Num Len() => Zero.Distance(this);

        /// <summary>The distance to w, with no overflow in between.</summary>
        public Num Distance(Vec3 w) => Num.Saturate(Num.Root(Square(w)));

        /// <summary>Whether w is at most radius away. It is exact, and quicker than Distance.</summary>
        public bool Within(Vec3 w, Num radius) => radius.Steps >= 0 && Square(w) <= (long)radius.Steps * radius.Steps;

        /// <summary>The vector stretched or shrunk to a length. The zero vector stays as it is.</summary>
        public Vec3 WithLen(Num length) => Zero.Heading(this, length);

        /// <summary>The point one step on the way to target, or the target if it is that near.</summary>
        public Vec3 Toward(Vec3 target, Num step) => Within(target, step) ? target : this + Heading(target, step);

        /// <summary>This at a share of 0 and w at One.</summary>
        public Vec3 Lerp(Vec3 w, Num share) => new Vec3(X.Lerp(w.X, share), Y.Lerp(w.Y, share), Z.Lerp(w.Z, share));

        public bool Equals(Vec3 other) => this == other;
        public override bool Equals(object other) => other is Vec3 && this == (Vec3)other;
        public override int GetHashCode() => unchecked((X.Steps * 31 + Y.Steps) * 31 + Z.Steps);
        public override string ToString() => $"({X}, {Y}, {Z})";

        // Gives the differences, and the largest of their sizes.
        private long To(Vec3 w, out long x, out long y, out long z)
        {
            x = (long)w.X.Steps - X.Steps;
            y = (long)w.Y.Steps - Y.Steps;
            z = (long)w.Z.Steps - Z.Steps;
            return Math.Max(Math.Abs(x), Math.Max(Math.Abs(y), Math.Abs(z)));
        }

        // That of the distance, but it stops at the square of one step more than Max.
        private long Square(Vec3 w)
        {
            long x, y, z;
            return To(w, out x, out y, out z) > int.MaxValue ? 1L << 62 : (long)Math.Min((ulong)(x * x + y * y) + (ulong)(z * z), 1UL << 62);
        }

        private Vec3 Heading(Vec3 w, Num length)
        {
            // At 30 bits, even the shortest vector has a precise length, and the longest has one that fits.
            long x, y, z, factor = 1, largest = To(w, out x, out y, out z);
            while (largest > 0 && largest * factor < 1L << 31) factor *= 2;
            var wide = new Vec3(Num.Raw((int)(x * factor / 4)), Num.Raw((int)(y * factor / 4)), Num.Raw((int)(z * factor / 4)));
            Num size = wide.Len();
            return new Vec3(wide.X.MulDiv(length, size), wide.Y.MulDiv(length, size), wide.Z.MulDiv(length, size));
        }
    }
}
