using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>A <see cref="Runner"/>'s event for ops that it has given up on.</summary>
    public sealed class Dropped
    {
        internal Dropped(byte[][] ops, DoukiException error)
        {
            Ops = ops;
            Error = error;
        }

        /// <summary>The ops, in the order in which they were queued.</summary>
        public IReadOnlyList<byte[]> Ops { get; }

        /// <summary>Why. Its code is <c>missed</c>, <c>skipped</c>, <c>closed</c>, or that of the server's refusal.</summary>
        public DoukiException Error { get; }
    }

    /// <summary>A <see cref="Runner"/>'s event for what came of a Desync that named this player.</summary>
    public sealed class Repair
    {
        internal Repair(Desync desync, byte[] before)
        {
            Desync = desync;
            Before = before;
        }

        /// <summary>How it went.</summary>
        public RepairOutcome Outcome { get; internal set; }

        /// <summary>What the server said.</summary>
        public Desync Desync { get; }

        /// <summary>The state after the Desync's turn as this game first had it, or null if the runner does not have it.</summary>
        public byte[] Before { get; }

        /// <summary>That state as the repair played it again, or null. The two are equal if the fault repeats: <c>douki desync</c> sets <see cref="Before"/> beside the right state.</summary>
        public byte[] After { get; internal set; }
    }

    /// <summary>How a repair went.</summary>
    public enum RepairOutcome
    {
        /// <summary>The game is in step again.</summary>
        Repaired,

        /// <summary>There was no majority, and playing again gave the same state. The fault is probably another's.</summary>
        Unchanged,

        /// <summary>The state still differs from the majority's or the referee's. The next repair waits for a later snapshot.</summary>
        Failed,

        /// <summary>A repair has failed, and the match has no snapshots to skip the fault. Play goes on with the state as it is.</summary>
        Unrepairable,
    }
}
