using System;
using System.Security.Cryptography;
using Douki.Wire;

namespace Douki
{
    /// <summary>Vouches for snapshots, and uploads the one that the server asks for.</summary>
    internal sealed class Voucher
    {
        // How many vouched states the server may still ask for.
        private const int Kept = 4;
        private const int PartBytes = 2000;

        // The parts fit beside 60 inputs a second. A slow frame may make up some unused time.
        private const long PartInterval = 30 * Nanos.Millisecond, Credit = 100 * Nanos.Millisecond;

        private readonly ISession session;
        private readonly SHA256 sha = SHA256.Create();
        private readonly KeptStates vouched = new KeptStates(Kept), hashes = new KeptStates(Kept);
        private readonly Snapshot voucher = new Snapshot(), part = new Snapshot();
        private readonly Bytes upload = new Bytes();
        private int sent;
        private long nextPart;

        public Voucher(ISession session) { this.session = session; }

        public static bool Fits(Bytes state) => state.Length > 0 && state.Length <= SnapshotAssembly.MaxBytes;

        public void Vouch(uint turn, Bytes state)
        {
            voucher.Turn = turn;
            voucher.Size = (uint)state.Length;
            voucher.Hash.Set(sha.ComputeHash(state.Array, 0, state.Length));
            vouched.Keep(turn, state);
            hashes.Keep(turn, voucher.Hash);
            session.Send(voucher);
        }

        public void Wanted(uint turn, long now)
        {
            Bytes state = vouched.Find(turn);
            if (state == null) return;
            upload.CopyFrom(state);
            part.Turn = turn;
            part.Size = (uint)state.Length;
            part.Hash.CopyFrom(hashes.Find(turn));
            sent = 0;
            nextPart = now;
        }

        /// <summary>Sends what is due of an upload.</summary>
        public void Send(long now)
        {
            for (nextPart = Math.Max(nextPart, now - Credit); sent < upload.Length && nextPart <= now; nextPart += PartInterval)
            {
                part.Offset = (uint)sent;
                part.Data.Set(upload.Array, sent, Math.Min(PartBytes, upload.Length - sent));
                sent += part.Data.Length;
                if (!session.Send(part)) Abort(); // The server will ask someone else.
            }
        }

        public void Refused(Refusal refusal)
        {
            if (refusal.OpCode == part.ClientOp && refusal.Turn == part.Turn) Abort();
        }

        public void Abort() => upload.Clear();
    }
}
