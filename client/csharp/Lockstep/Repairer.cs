using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Brings a diverged game back in step, and says how that went.</summary>
    internal sealed class Repairer
    {
        // Bounds what a broken build, or an opponent's lies, can cost.
        private const int MaxInARow = 3;

        // The quiet time that ends a row, if the next repair would not replay the same turns in vain.
        private const long RowExpiresAfter = 60 * Nanos.Second;

        // A Resync is sent again this long after a refusal, or after no answer at all.
        private const long ResyncRetry = Nanos.Second, ResyncTimeout = 30 * Nanos.Second;

        private readonly ISession session;
        private readonly Action<object> tell;
        private readonly Resync resync = new Resync { SelfLimited = true };
        private Repair current;
        private long nextResync, lastAt;
        private int inARow;
        private uint lastSnapshot;
        private bool lastRepaired;

        public Repairer(ISession session, Action<object> tell)
        {
            this.session = session;
            this.tell = tell;
        }

        /// <summary>Set until the game has gone back. Until then its states are not worth reporting.</summary>
        public bool AwaitsSnapshot { get; private set; }

        /// <summary>Takes a Desync that names this player, and the state that it reported.</summary>
        public void Named(Desync desync, byte[] before, long now)
        {
            if (current != null) return;
            if (now - lastAt >= RowExpiresAfter && (lastRepaired || desync.SnapshotTurn > lastSnapshot)) inARow = 0;
            current = new Repair(desync, before);
            if (inARow == MaxInARow)
            {
                Finish(RepairOutcome.Unrepairable);
                return;
            }
            inARow++;
            lastAt = nextResync = now;
            lastSnapshot = desync.SnapshotTurn;
            AwaitsSnapshot = true;
        }

        public void Send(long now)
        {
            if (AwaitsSnapshot && now >= nextResync && session.Send(resync)) nextResync = now + ResyncTimeout;
        }

        public void Refused(Refusal refusal, long now)
        {
            if (refusal.OpCode == resync.ClientOp) nextResync = now + ResyncRetry;
        }

        public void Restart(long now) => nextResync = now;

        /// <summary>Follows the loading of a snapshot. One from the Desync's turn on is itself the agreed state.</summary>
        public void Restored(uint turn, Bytes state)
        {
            AwaitsSnapshot = false;
            if (current == null || turn < current.Desync.Turn) return;
            if (turn == current.Desync.Turn) current.After = state.ToArray();
            Finish(RepairOutcome.Repaired);
        }

        /// <summary>Follows each confirmed turn.</summary>
        public void Played(Rollback game)
        {
            if (current == null || AwaitsSnapshot || game.Confirmed != current.Desync.Turn) return;
            current.After = game.State().ToArray();
            Finish(Judge(current.Desync.Checksums, States.Sum(game.State())));
        }

        // The truth is the referee's checksum, or else the majority's.
        private RepairOutcome Judge(Repeated<SlotChecksum> checksums, uint after)
        {
            bool unchanged = false;
            for (int i = 0; i < checksums.Count; i++)
            {
                SlotChecksum checksum = checksums[i];
                int votes = 0;
                for (int j = 0; j <= i; j++) votes += checksums[j].Value == checksum.Value ? 1 : 0;
                if (checksum.Slot == 0 || 2 * votes > checksums.Count) return checksum.Value == after ? RepairOutcome.Repaired : RepairOutcome.Failed;
                unchanged |= checksum.Slot == session.Welcome.Slot && checksum.Value == after;
            }
            return unchanged ? RepairOutcome.Unchanged : RepairOutcome.Repaired;
        }

        private void Finish(RepairOutcome outcome)
        {
            current.Outcome = outcome;
            lastRepaired = outcome == RepairOutcome.Repaired;
            tell(current);
            current = null;
        }
    }
}
