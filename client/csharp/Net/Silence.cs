using System;

namespace Douki
{
    /// <summary>
    /// Notices a link that has died without closing. It counts checks, and not time, so that a game
    /// which was itself suspended does not blame the network.
    /// </summary>
    internal struct Silence
    {
        const int Checks = 5;

        readonly TimeSpan interval;
        TimeSpan due;
        int quiet;
        /// <summary>Only a pong counts then, since anything else may have been waiting to be read.</summary>
        bool doubted;

        public Silence(TimeSpan limit, TimeSpan now)
        {
            interval = new TimeSpan(limit.Ticks / Checks);
            due = now + interval;
            quiet = 0;
            doubted = false;
        }

        /// <summary>The link should be prompted for an answer.</summary>
        public bool Quiet => quiet > 1;

        public bool Dead => quiet > Checks;

        public bool Due(TimeSpan now) => now >= due;

        public void Check(bool heard, TimeSpan now)
        {
            due = now + interval;
            quiet = heard && !doubted ? 1 : quiet + 1;
        }

        /// <summary>Leaves the link until the second check from now to answer a ping.</summary>
        public void Doubt(TimeSpan now)
        {
            due = now + interval;
            quiet = Checks - 1;
            doubted = true;
        }

        public void Answered()
        {
            quiet = 0;
            doubted = false;
        }
    }
}
