using System;

namespace Douki.Smooth
{
    /// <summary>A position or a difference, wide enough for any two on the plane. The arithmetic is that of sync/walls in Go.</summary>
    internal struct Vector
    {
        /// <summary>The parts of a unit in which lengths are summed and bodies are pushed.</summary>
        public const long Fine = 256;

        /// <summary>The length of a direction.</summary>
        public const long One = 1 << 14;

        public const int Sectors = 8;

        /// <summary>The directions in which an octagon's sides face. Its point n lies between sides n and n + 1.</summary>
        public static readonly Vector[] Compass =
        {
            new Vector(1, 0), new Vector(1, 1), new Vector(0, 1), new Vector(-1, 1),
            new Vector(-1, 0), new Vector(-1, -1), new Vector(0, -1), new Vector(1, -1), new Vector(1, 0),
        };

        public readonly long X, Y;

        public Vector(long x, long y) { X = x; Y = y; }

        public Spot Spot => unchecked(new Spot((int)X, (int)Y));

        public bool IsZero => X == 0 && Y == 0;

        public Vector Normal => new Vector(-Y, X);

        /// <summary>The longer of its two parts.</summary>
        public long Extent => Math.Max(Math.Abs(X), Math.Abs(Y));

        /// <summary>Rounded down. A long vector's is right to one part in a million.</summary>
        public long Length => Extent < 1 << 25 ? Root(Dot(this)) : (this / 16).Length * 16;

        /// <summary>It has the length One, unless this is zero.</summary>
        public Vector Direction
        {
            get
            {
                if (Extent >= 1 << 25) return (this / 16).Direction;
                Vector v = Extent < One ? this * 1024 : this;
                return v * One / Math.Max(v.Length, 1);
            }
        }

        /// <summary>Shortened to what a circle goes in one piece.</summary>
        public Vector Stride => Extent > Probe.MaxStride ? (this / 2).Stride : this;

        public static implicit operator Vector(Spot spot) => new Vector(spot.X, spot.Y);

        public static Vector operator +(Vector a, Vector b) => new Vector(a.X + b.X, a.Y + b.Y);

        public static Vector operator -(Vector a, Vector b) => new Vector(a.X - b.X, a.Y - b.Y);

        public static Vector operator *(Vector a, long n) => new Vector(a.X * n, a.Y * n);

        public static Vector operator /(Vector a, long n) => new Vector(a.X / n, a.Y / n);

        /// <summary>Rounded down. IEEE 754 makes it exact below 2^52.</summary>
        public static long Root(long n) => (long)Math.Sqrt(n);

        public static long Clamp(long n, long low, long high) => Math.Min(Math.Max(n, low), high);

        /// <summary>A point of the smallest octagon that holds a circle.</summary>
        public static Vector Octagon(int sector, long radius)
        {
            Vector straight = Compass[(sector + 1) & ~1], slanted = Compass[sector | 1];
            return straight * radius + (slanted - straight) * (radius * 27146 / 65536 + 1); // tan 22.5°
        }

        public bool Is(Vector other) => X == other.X && Y == other.Y;

        public long Dot(Vector other) => X * other.X + Y * other.Y;

        public long Cross(Vector other) => X * other.Y - Y * other.X;

        /// <summary>The sign of the cross product, at any size.</summary>
        public int Turn(Vector other) => Wide.CompareProducts(X, other.Y, Y, other.X);

        public bool Shorter(long length) => Extent < length && Dot(this) < length * length;

        /// <summary>In fine units.</summary>
        public long Distance(Vector other) => ((other - this) * Fine).Length;

        /// <summary>This × times / over, rounded towards zero or away from it.</summary>
        public Vector Scaled(long times, long over, bool awayFromZero) =>
            new Vector(Wide.Scale(X, times, over, awayFromZero), Wide.Scale(Y, times, over, awayFromZero));
    }

    internal struct Box
    {
        public readonly Vector Low, High;

        public Box(Vector low, Vector high) { Low = low; High = high; }

        /// <summary>Takes min x, min y, max x and max y, or null for the whole plane.</summary>
        public Box(int[] bounds)
        {
            Low = bounds == null ? new Vector(int.MinValue, int.MinValue) : new Vector(bounds[0], bounds[1]);
            High = bounds == null ? new Vector(int.MaxValue, int.MaxValue) : new Vector(bounds[2], bounds[3]);
        }

        public static Box Of(Vector a, Vector b) =>
            new Box(new Vector(Math.Min(a.X, b.X), Math.Min(a.Y, b.Y)), new Vector(Math.Max(a.X, b.X), Math.Max(a.Y, b.Y)));

        public static Box Square(Vector middle, long reach) => new Box(middle, middle).Grown(reach);

        public Box With(Vector v) => new Box(Of(Low, v).Low, Of(High, v).High);

        public Box Grown(long by) => new Box(new Vector(Low.X - by, Low.Y - by), new Vector(High.X + by, High.Y + by));

        /// <summary>It stops at the middle.</summary>
        public Box Shrunk(long by)
        {
            var margin = new Vector(Math.Min(by, (High.X - Low.X) / 2), Math.Min(by, (High.Y - Low.Y) / 2));
            return new Box(Low + margin, High - margin);
        }

        public bool Overlaps(Box b) => Low.X <= b.High.X && b.Low.X <= High.X && Low.Y <= b.High.Y && b.Low.Y <= High.Y;

        public bool Holds(Vector v) => Low.X <= v.X && v.X <= High.X && Low.Y <= v.Y && v.Y <= High.Y;

        public Vector Clamp(Vector v) => new Vector(Vector.Clamp(v.X, Low.X, High.X), Vector.Clamp(v.Y, Low.Y, High.Y));
    }
}
