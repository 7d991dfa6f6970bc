using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Estimates a link's round trip and its spread, much as TCP does.</summary>
    internal sealed class RoundTrip
    {
        /// <summary>Caps a sample, so that one long stall is soon forgotten.</summary>
        public const long Max = Nanos.Second;

        /// <summary>A ping's id is this plus the time in milliseconds, so nothing needs remembering. Lower ids are left to the game.</summary>
        public const uint PingMark = 1u << 31;

        private const uint PingTimeMask = (1 << 30) - 1;

        // The first pings are close together, so that the input delay is right from the start.
        private const int FirstPings = 5;
        private const long FirstPingInterval = 100 * Nanos.Millisecond, PingInterval = Nanos.Second;

        private readonly Ping ping = new Ping();
        private long spread, nextPing;
        private int pings;
        private bool measured;

        /// <summary>An assumption until the first answer.</summary>
        public long Mean { get; private set; } = 100 * Nanos.Millisecond;

        /// <summary>A round trip that few exceed.</summary>
        public long Slow => Math.Min(Mean + 2 * spread, Max);

        /// <summary>A round trip that few beat.</summary>
        public long Fast => Math.Max(Mean - 2 * spread, 0);

        public void Restart(long now)
        {
            pings = 0;
            nextPing = now;
        }

        public void PingIfDue(ISession session, long now)
        {
            if (now < nextPing) return;
            nextPing = now + (++pings < FirstPings ? FirstPingInterval : PingInterval);
            ping.Id = IdAt(now);
            session.Send(ping); // If it is lost, another follows.
        }

        public void Answered(Pong pong, long now)
        {
            uint elapsed = unchecked(IdAt(now) - pong.Id) & PingTimeMask;
            long sample = Math.Min((elapsed - Math.Min(pong.HeldMs, elapsed)) * Nanos.Millisecond, Max);
            spread = measured ? spread + (Math.Abs(sample - Mean) - spread) / 4 : sample / 8;
            Mean = measured ? Mean + (sample - Mean) / 4 : sample;
            measured = true;
        }

        private static uint IdAt(long now) => PingMark | (unchecked((uint)(now / Nanos.Millisecond)) & PingTimeMask);
    }
}
