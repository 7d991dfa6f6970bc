using System;

namespace Douki
{
    /// <summary>Chooses the turns for which a runner reports its state.</summary>
    internal sealed class Witness
    {
        private readonly Terms terms;
        private readonly Voucher voucher;

        // No turn is reported twice, even when a repair plays it again.
        private uint reported;

        public Witness(Terms terms, Voucher voucher)
        {
            this.terms = terms;
            this.voucher = voucher;
        }

        /// <summary>
        /// Reports the confirmed turn, which went out age turns ago. Old turns are left out, since
        /// catching up would otherwise send a flood. A report that is lost is not worth sending again.
        /// </summary>
        public void Report(Rollback game, uint age)
        {
            uint turn = game.Confirmed;
            if (turn <= reported) return;
            reported = turn;
            if (turn % terms.ChecksumEvery == 0 && age <= terms.LevelTurns) voucher.Check(turn, game.State());
            if (!terms.Vouches(turn, age)) return;
            if (!Voucher.Fits(game.State()))
            {
                throw new InvalidOperationException($"the state after turn {turn} is {game.State().Length} bytes; " +
                    $"a snapshot holds 1 to {SnapshotAssembly.MaxBytes}; save less, or set lockstep.snapshot_turns to 0");
            }
            voucher.Vouch(turn, game.State());
        }
    }
}
