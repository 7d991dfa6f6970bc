using System;

namespace Douki
{
    /// <summary>
    /// A fixed-point number, from -32768 to just under 32768, bit for bit with Go and TypeScript.
    /// Adding and subtracting wrap; all else rounds toward zero and stops at Min or Max.
    /// </summary>
    [Serializable]
    public partial struct Num : IEquatable<Num>, IComparable<Num>
    {
        internal const long StepsInOne = 1 << 16;

        /// <summary>The count of steps of 1/65536. It can be set so that an engine can serialise it.</summary>
        public int Steps;

        public static Num Zero => Raw(0);
        public static Num Half => Raw(1 << 15);
        public static Num One => Raw(1 << 16);
        public static Num Min => Raw(int.MinValue);
        public static Num Max => Raw(int.MaxValue);

        /// <summary>The number made of this many steps, as read back from storage.</summary>
        public static Num Raw(int steps) => new Num { Steps = steps };

        /// <summary>A whole number.</summary>
        public static Num Int(int n) => Saturate(n * StepsInOne);

        /// <summary>The fraction numerator/denominator.</summary>
        public static Num Ratio(int numerator, int denominator) => Raw(numerator) / Raw(denominator);

        public static Num operator +(Num a, Num b) => Raw(unchecked(a.Steps + b.Steps));
        public static Num operator -(Num a, Num b) => Raw(unchecked(a.Steps - b.Steps));
        public static Num operator -(Num a) => Zero - a;
        public static Num operator *(Num a, Num b) => Saturate((long)a.Steps * b.Steps / StepsInOne);

        /// <summary>Dividing by zero gives Min, 0 or Max, by the sign of a.</summary>
        public static Num operator /(Num a, Num b) => a.MulDiv(One, b);

        public static bool operator ==(Num a, Num b) => a.Steps == b.Steps;
        public static bool operator !=(Num a, Num b) => a.Steps != b.Steps;
        public static bool operator <(Num a, Num b) => a.Steps < b.Steps;
        public static bool operator >(Num a, Num b) => a.Steps > b.Steps;
        public static bool operator <=(Num a, Num b) => a.Steps <= b.Steps;
        public static bool operator >=(Num a, Num b) => a.Steps >= b.Steps;

        /// <summary>The number without its sign.</summary>
        public Num Abs() => Saturate(Math.Abs((long)Steps));

        /// <summary>The number times b over c, with no overflow or rounding in between.</summary>
        public Num MulDiv(Num b, Num c)
        {
            long product = (long)Steps * b.Steps;
            return Saturate(c.Steps == 0 ? Math.Sign(product) * long.MaxValue : product / c.Steps);
        }

        /// <summary>The minimum of this and b.</summary>
        public Num Lesser(Num b) => this < b ? this : b;

        /// <summary>The maximum of this and b.</summary>
        public Num Greater(Num b) => this > b ? this : b;

        /// <summary>The nearest number from low to high, or high if that is below low.</summary>
        public Num Clamp(Num low, Num high) => Greater(low).Lesser(high);

        /// <summary>This at a share of 0 and b at One, with no overflow in between. Other shares go on along that line.</summary>
        public Num Lerp(Num b, Num share) => Saturate(Steps + ((long)b.Steps - Steps) * share.Steps / StepsInOne);

        /// <summary>The square root, or 0 for a negative number.</summary>
        public Num Sqrt() => Saturate(Root(Math.Max(Steps, 0) * StepsInOne));

        /// <summary>The greatest whole number that is not above this one.</summary>
        public int Floor() => Steps >> 16;

        /// <summary>The nearest whole number, with halves away from zero.</summary>
        public int Round() => (int)((Steps + Math.Sign(Steps) * StepsInOne / 2) / StepsInOne);

        /// <summary>The number as a float, for drawing. Never feed the result back into the game's state.</summary>
        public double ToDouble() => (double)Steps / StepsInOne;

        public bool Equals(Num other) => this == other;
        public override bool Equals(object other) => other is Num && this == (Num)other;
        public override int GetHashCode() => Steps;
        public int CompareTo(Num other) => Steps.CompareTo(other.Steps);

        internal static Num Saturate(long steps) => Raw((int)Math.Min(Math.Max(steps, int.MinValue), int.MaxValue));

        // The square root, rounded down. The float only gives the first guess.
        internal static long Root(long square)
        {
            ulong n = (ulong)square, root = (ulong)Math.Sqrt(square);
            while (root * root > n) root--;
            while ((root + 1) * (root + 1) <= n) root++;
            return (long)root;
        }
    }
}
