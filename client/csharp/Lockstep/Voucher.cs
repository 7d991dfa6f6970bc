using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Sends the checksums and hashes of states, and uploads those that the server then asks for.</summary>
    internal sealed class Voucher
    {
        // How many vouched states the server may still ask for.
        private const int KeptVouched = 4;

        // Covers the time that a Desync can take to come, at five checksums a second.
        private const int KeptChecked = 20;
        private const int PartBytes = 2000;

        // The parts fit beside 60 inputs a second. A slow frame may make up some unused time.
        private const long PartInterval = 30 * Nanos.Millisecond, Credit = 100 * Nanos.Millisecond;

        private readonly ISession session;
        private readonly Sha256 sha = new Sha256();
        private readonly KeptStates checks = new KeptStates(KeptChecked), vouched = new KeptStates(KeptVouched), hashes = new KeptStates(KeptVouched);
        private readonly Wire.Checksum checksum = new Wire.Checksum();
        private readonly Snapshot voucher = new Snapshot();

        // The state of a desync waits for a snapshot, which a repair may need.
        private readonly Upload snapshot = new Upload(), evidence = new Upload { Part = { Desync = true } };
        private long nextPart;

        public Voucher(ISession session) { this.session = session; }

        public static bool Fits(Bytes state) => state.Length > 0 && state.Length <= SnapshotAssembly.MaxBytes;

        public void Check(uint turn, Bytes state)
        {
            checks.Keep(turn, state);
            checksum.Turn = turn;
            checksum.Value = States.Sum(state);
            session.Send(checksum); // A lost connection shows in the events.
        }

        /// <summary>The state whose checksum was sent for a turn, or null if it is no longer kept.</summary>
        public Bytes Checked(uint turn) => checks.Find(turn);

        public void Vouch(uint turn, Bytes state)
        {
            voucher.Turn = turn;
            voucher.Size = (uint)state.Length;
            sha.Hash(state, voucher.Hash);
            vouched.Keep(turn, state);
            hashes.Keep(turn, voucher.Hash);
            session.Send(voucher);
        }

        public void Wanted(uint turn, long now)
        {
            Bytes state = vouched.Find(turn);
            if (state == null) return;
            snapshot.Begin(turn, state);
            snapshot.Part.Hash.CopyFrom(hashes.Find(turn));
            nextPart = now;
        }

        public void StateWanted(uint turn, long now)
        {
            Bytes state = Checked(turn);
            if (state == null || !Fits(state)) return;
            evidence.Begin(turn, state);
            sha.Hash(state, evidence.Part.Hash);
            nextPart = Math.Max(nextPart, now);
        }

        /// <summary>Sends what is due of the uploads.</summary>
        public void Send(long now)
        {
            for (nextPart = Math.Max(nextPart, now - Credit); !(snapshot.Done && evidence.Done) && nextPart <= now; nextPart += PartInterval)
            {
                if (!session.Send((snapshot.Done ? evidence : snapshot).NextPart())) Abort(); // The server will ask someone else.
            }
        }

        public void Refused(Refusal refusal)
        {
            if (refusal.OpCode != voucher.ClientOp) return;
            if (refusal.Turn == snapshot.Part.Turn) snapshot.Abort();
            if (refusal.Turn == evidence.Part.Turn) evidence.Abort();
        }

        public void Abort()
        {
            snapshot.Abort();
            evidence.Abort();
        }

        private sealed class Upload
        {
            public readonly Snapshot Part = new Snapshot();
            private readonly Bytes state = new Bytes();
            private int sent;

            public bool Done => sent >= state.Length;

            public void Begin(uint turn, Bytes of)
            {
                state.CopyFrom(of);
                Part.Turn = turn;
                Part.Size = (uint)of.Length;
                sent = 0;
            }

            public Snapshot NextPart()
            {
                Part.Offset = (uint)sent;
                Part.Data.Set(state.Array, sent, Math.Min(PartBytes, state.Length - sent));
                sent += Part.Data.Length;
                return Part;
            }

            public void Abort() => state.Clear();
        }
    }
}
