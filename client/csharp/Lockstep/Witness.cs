using System;

namespace Douki
{
    /// <summary>Tells the server what the game's state is, with checksums and snapshots.</summary>
    internal sealed class Witness
    {
        // Covers the time that a Desync can take to come, at five checksums a second.
        private const int Kept = 20;

        private readonly ISession session;
        private readonly Terms terms;
        private readonly Voucher voucher;
        private readonly KeptStates states = new KeptStates(Kept);
        private readonly Wire.Checksum checksum = new Wire.Checksum();

        // No turn is reported twice, even when a repair plays it again.
        private uint reported;

        public Witness(ISession session, Terms terms, Voucher voucher)
        {
            this.session = session;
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
            if (turn % terms.ChecksumEvery == 0 && age <= terms.LevelTurns)
            {
                states.Keep(turn, game.State());
                checksum.Turn = turn;
                checksum.Value = States.Sum(game.State());
                session.Send(checksum);
            }
            if (!terms.Vouches(turn, age)) return;
            if (!Voucher.Fits(game.State()))
            {
                throw new InvalidOperationException($"the state after turn {turn} is {game.State().Length} bytes; " +
                    $"a snapshot holds 1 to {SnapshotAssembly.MaxBytes}; save less, or set lockstep.snapshot_turns to 0");
            }
            voucher.Vouch(turn, game.State());
        }

        public byte[] StateAt(uint turn) => states.Find(turn)?.ToArray();
    }
}
