using System;

namespace Douki
{
    /// <summary>Runners and predictors count time in nanoseconds, so that they round as the Go client does.</summary>
    internal static class Nanos
    {
        public const long Millisecond = 1000000, Second = 1000 * Millisecond;

        private const long PerTick = 100;

        public static long Of(TimeSpan time) => unchecked(time.Ticks * PerTick);

        public static TimeSpan ToTime(long nanos) => new TimeSpan(nanos / PerTick);

        public static double Seconds(long nanos) => nanos / Second + (double)(nanos % Second) / Second;
    }
}
