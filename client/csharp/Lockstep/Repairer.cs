using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Brings a diverged game back in step, and says how that went.</summary>
    internal sealed class Repairer
    {
        // A repair costs as long as the turns that it plays again took, and at least MinCost. The next waits
        // until all but FreeRepairs are paid for. That bounds what a broken build, or an opponent's lies, can cost.
        private const long MinCost = 2 * Nanos.Second, FreeRepairs = 2;

        // A snapshot takes so long to be agreed, and then goes up at least this fast.
        private const long AgreeTime = 2 * Nanos.Second, UploadBytesPerSecond = 50000;

        // A Resync is sent again this long after a refusal, or after no answer at all.
        private const long ResyncRetry = Nanos.Second, ResyncTimeout = 30 * Nanos.Second;

        private readonly ISession session;
        private readonly Terms terms;
        private readonly Action<object> tell;
        private readonly Resync resync = new Resync { SelfLimited = true };
        private Repair current;
        private bool deferred; // Its time has not come, and play goes on meanwhile.
        private long nextResync, paidAt, credit;
        private uint played;

        // Playing faultTurn again goes wrong again. By clearTurn the server should have a later snapshot.
        private long faultTurn, clearTurn;

        public Repairer(ISession session, Terms terms, Action<object> tell)
        {
            this.session = session;
            this.terms = terms;
            this.tell = tell;
        }

        /// <summary>Set from a repair's beginning until the game has gone back. Its states are then not worth reporting.</summary>
        public bool AwaitsSnapshot { get; private set; }

        /// <summary>Takes a Desync that names this player, and the state that it reported.</summary>
        public void Named(Desync desync, byte[] before, long now)
        {
            if (current != null) return;
            if (desync.SnapshotTurn >= faultTurn) clearTurn = 0;
            current = new Repair(desync, before);
            deferred = true;
            if (faultTurn > 0 && terms.SnapshotEvery == 0) Finish(RepairOutcome.Unrepairable);
            Begin(now);
        }

        public void Send(long now)
        {
            Begin(now);
            if (AwaitsSnapshot && now >= nextResync && session.Send(resync)) nextResync = now + ResyncTimeout;
        }

        public void Refused(Refusal refusal, long now)
        {
            if (refusal.OpCode == resync.ClientOp) nextResync = now + ResyncRetry;
        }

        public void Restart(long now) => nextResync = now;

        /// <summary>Follows the loading of a snapshot. One from the Desync's turn on is itself the agreed state.</summary>
        public void Restored(uint turn, Bytes state, long now)
        {
            if (AwaitsSnapshot)
            {
                long cost = Math.Max(((long)played - turn) * terms.Interval, MinCost);
                paidAt = Math.Max(paidAt, now) + cost;
                credit = Math.Max(credit, FreeRepairs * cost);
            }
            played = turn;
            AwaitsSnapshot = false;
            if (current == null || turn < current.Desync.Turn) return;
            if (turn == current.Desync.Turn) current.After = state.ToArray();
            Finish(RepairOutcome.Repaired);
        }

        /// <summary>Follows each confirmed turn.</summary>
        public void Played(Rollback game)
        {
            played = game.Confirmed;
            if (current == null || deferred || AwaitsSnapshot || played != current.Desync.Turn) return;
            current.After = game.State().ToArray();
            RepairOutcome outcome = Judge(current.Desync.Checksums, States.Sum(game.State()));
            if (outcome == RepairOutcome.Failed)
            {
                long every = Math.Max(terms.SnapshotEvery, 1), upload = AgreeTime + current.After.Length * Nanos.Second / UploadBytesPerSecond;
                faultTurn = played;
                clearTurn = (played + every - 1) / every * every + upload / terms.Interval;
            }
            Finish(outcome);
        }

        // Starts a repair whose time has come.
        private void Begin(long now)
        {
            if (!deferred || played < clearTurn || now < paidAt - credit) return;
            deferred = false;
            AwaitsSnapshot = true;
            nextResync = now;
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
            deferred = false;
            tell(current);
            current = null;
        }
    }
}
