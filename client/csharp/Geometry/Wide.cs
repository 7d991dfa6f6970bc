using System;

namespace Douki.Smooth
{
    /// <summary>Products of 128 bits.</summary>
    internal static class Wide
    {
        /// <summary>Compares a×b with c×d.</summary>
        public static int CompareProducts(long a, long b, long c, long d)
        {
            long high = SignedProduct(a, b, out ulong low), otherHigh = SignedProduct(c, d, out ulong otherLow);
            return high != otherHigh ? high.CompareTo(otherHigh) : low.CompareTo(otherLow);
        }

        /// <summary>Gives n×times/over, rounded towards zero or away from it. Only n may be negative.</summary>
        public static long Scale(long n, long times, long over, bool awayFromZero)
        {
            unchecked
            {
                ulong remainder = Product((ulong)Math.Abs(n), (ulong)times, out ulong low), divisor = (ulong)over, quotient = 0;
                if (remainder == 0)
                {
                    quotient = low / divisor;
                    remainder = low % divisor;
                }
                else
                {
                    for (int bit = 63; bit >= 0; bit--)
                    {
                        remainder = remainder << 1 | (low >> bit & 1);
                        if (remainder < divisor) continue;
                        remainder -= divisor;
                        quotient |= 1UL << bit;
                    }
                }
                if (awayFromZero && remainder != 0) quotient++;
                return Math.Sign(n) * (long)quotient;
            }
        }

        private static long SignedProduct(long a, long b, out ulong low) =>
            unchecked((long)Product((ulong)a, (ulong)b, out low) - (a >> 63 & b) - (b >> 63 & a));

        private static ulong Product(ulong a, ulong b, out ulong low)
        {
            const ulong half = 0xffffffff;
            ulong middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
            ulong other = (middle & half) + (a & half) * (b >> 32);
            low = unchecked(a * b);
            return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
        }
    }
}
