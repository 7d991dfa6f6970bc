using System;

namespace Douki
{
    /// <summary>
    /// How a match's lockstep game is run. Every runner and referee, in any language, works out the
    /// same terms from the label, so their checksums and snapshots are of the same turns.
    /// </summary>
    internal sealed class Terms
    {
        // A runner's share of the 120 messages a second that a client may send: at most 60 inputs, 33 snapshot parts, these, and a ping.
        private const uint MaxChecksumsPerSecond = 5, MaxVouchersPerSecond = 2;

        // Far beyond what a server allows, these keep the label of a crafted replay from overflowing the terms.
        private const int MaxTickRate = 1000, MaxTurns = 1 << 30;

        // The server refuses a report of an older turn.
        private const uint MaxReportAge = 3600;

        /// <summary>Nanoseconds between turns.</summary>
        public readonly long Interval;
        public readonly bool Strict;
        public readonly uint LeadTurns, LateTurns, ChecksumEvery;

        /// <summary>A game further behind than this is catching up.</summary>
        public readonly uint LevelTurns;
        /// <summary>0 is never.</summary>
        public readonly uint SnapshotEvery;

        public Terms(string label)
        {
            MatchConfig config = MatchConfig.Parse(label);
            LockstepConfig lockstep = config.Lockstep ?? throw DoukiException.Malformed("the match has no lockstep section, so there are no turns to run");
            if (config.TickRate > MaxTickRate || !IsSane(lockstep.SnapshotTurns) || !IsSane(lockstep.LeadTurns) || !IsSane(lockstep.LateTurns))
            {
                throw DoukiException.Malformed("the match's label has a tick_rate or a number of turns that no server gives");
            }
            uint rate = (uint)config.TickRate, every = (uint)lockstep.SnapshotTurns;
            Interval = Nanos.Second / rate;
            Strict = lockstep.Mode == "strict";
            LeadTurns = (uint)lockstep.LeadTurns;
            LateTurns = Strict ? 0 : (uint)lockstep.LateTurns;
            LevelTurns = Math.Max(rate / 2, 4);
            ChecksumEvery = DivideUp(rate, MaxChecksumsPerSecond);
            SnapshotEvery = every == 0 ? 0 : every * DivideUp(rate, every * MaxVouchersPerSecond);
        }

        /// <summary>How many turns go out in so many nanoseconds.</summary>
        public uint TurnsIn(long length) => (uint)(Math.Max(length, 0) / Interval);

        /// <summary>Whether the state after a turn, which went out age turns ago, is to be vouched for.</summary>
        public bool Vouches(uint turn, uint age) => SnapshotEvery > 0 && turn % SnapshotEvery == 0 && age < Math.Min(SnapshotEvery, MaxReportAge / 2);

        private static bool IsSane(int turns) => turns >= 0 && turns <= MaxTurns;

        private static uint DivideUp(uint a, uint b) => (a + b - 1) / b;
    }
}
