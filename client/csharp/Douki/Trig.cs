using System;

namespace Douki
{
    /// <summary>Fixed-point trigonometry, in radians. Every result is within one step of the true one.</summary>
    public static class Trig
    {
        public static Num HalfPi => Num.Raw(102944);
        public static Num Pi => Num.Raw(205887);
        public static Num TwoPi => Num.Raw(411775);

        // The work is done with 24 bits after the point, which keeps every product exact in JavaScript too.
        private const int FineBits = 24;
        private const long FineHalfPi = 26353589;
        private const long QuarterTurn = 1 << 30;

        // Coefficients of the odd powers, highest first: of sin(z * pi/2) and of atan(z), for z in [0, 1].
        private static readonly long[] SineTerms = { -60, 2692, -78547, 1337020, -10837479, 26353589 };
        private static readonly long[] AtanTerms =
            { 48087, -271216, 719904, -1263151, 1787824, -2383858, 3354361, -5592374, 16777216 };

        public static Num Sin(Num angle) => SineOfPhase(Phase(angle));

        public static Num Cos(Num angle) => SineOfPhase(Phase(angle) + QuarterTurn);

        /// <summary>The angle of the point (x, y), from -Pi to Pi. That of (0, 0) is 0.</summary>
        public static Num Atan2(Num y, Num x)
        {
            long across = Math.Abs((long)x.Steps), up = Math.Abs((long)y.Steps);
            if (across == 0 && up == 0) return Num.Zero;
            long angle = OddPolynomial(AtanTerms, ((Math.Min(across, up) << 21) / Math.Max(across, up)) << 3);
            if (up > across) angle = FineHalfPi - angle;
            if (x.Steps < 0) angle = 2 * FineHalfPi - angle;
            return Coarse(angle, y.Steps < 0);
        }

        // An angle in parts of a turn, of which there are 2^32.
        private static long Phase(Num angle) => angle.Steps * 10430L + angle.Steps * 1586917L / (1 << 22);

        private static Num SineOfPhase(long phase)
        {
            long wrapped = unchecked((int)phase), size = Math.Abs(wrapped);
            return Coarse(OddPolynomial(SineTerms, Math.Min(size, 2 * QuarterTurn - size) >> 6), wrapped < 0);
        }

        private static long OddPolynomial(long[] terms, long z)
        {
            long square = (z * z) >> FineBits, sum = 0;
            foreach (long term in terms) sum = term + ((sum * square) >> FineBits);
            return (sum * z) >> FineBits;
        }

        // Rounds a fine size to the nearest step, and gives it its sign.
        private static Num Coarse(long size, bool negative)
        {
            int steps = (int)((size + 128) >> 8);
            return Num.Raw(negative ? -steps : steps);
        }
    }
}
