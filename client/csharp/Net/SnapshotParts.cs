using System;
using System.Linq;
using System.Security.Cryptography;
using Douki.Wire;

namespace Douki
{
    /// <summary>Joins the parts of a snapshot.</summary>
    internal sealed class SnapshotAssembly
    {
        public const int MaxBytes = 2 << 20;

        /// <summary>The first part, whose data grows to the whole state.</summary>
        Snapshot begun;

        public void Reset() => begun = null;

        /// <summary>Gives the snapshot once it is whole.</summary>
        public GameSnapshot Add(Snapshot part, out string problem)
        {
            var whole = begun;
            begun = null;
            problem = null;
            if (part.Turn == 0) return new GameSnapshot { State = new byte[0] };
            if (part.Offset == 0)
            {
                whole = new Snapshot { Turn = part.Turn, Size = part.Size };
                whole.Hash.CopyFrom(part.Hash);
            }
            if (whole == null || part.Turn != whole.Turn || part.Offset != whole.Data.Length)
                problem = "a part at offset " + part.Offset + " is out of order";
            else if (whole.Size > MaxBytes || whole.Data.Length + part.Data.Length > whole.Size)
                problem = "longer than it says or than " + MaxBytes + " bytes";
            if (problem != null) return null;
            whole.Data.Append(part.Data.Array, 0, part.Data.Length);
            if (whole.Data.Length < whole.Size)
            {
                begun = whole;
                return null;
            }
            var state = whole.Data.ToArray();
            if (Hash(state).SequenceEqual(whole.Hash.ToArray())) return new GameSnapshot { Turn = whole.Turn, State = state };
            problem = "the state does not match its hash";
            return null;
        }

        public static byte[] Hash(byte[] state)
        {
            using (var sha = SHA256.Create()) return sha.ComputeHash(state);
        }
    }

    /// <summary>Cuts a state into parts.</summary>
    internal sealed class SnapshotCutter
    {
        const int MaxPartBytes = 2000;

        readonly byte[] state;
        int offset;

        public SnapshotCutter(GameSnapshot snapshot)
        {
            state = snapshot.State ?? new byte[0];
            if (state.Length == 0 || state.Length > SnapshotAssembly.MaxBytes)
                throw new ArgumentException("the state is " + state.Length + " bytes; a snapshot holds 1 to " + SnapshotAssembly.MaxBytes);
            Part = new Snapshot { Turn = snapshot.Turn, Size = (uint)state.Length };
            Part.Hash.Set(SnapshotAssembly.Hash(state));
        }

        /// <summary>The voucher at first, and then each part.</summary>
        public Snapshot Part { get; }

        /// <summary>Fills Part with the next, or gives false if there is none.</summary>
        public bool MoveNext()
        {
            int count = Math.Min(MaxPartBytes, state.Length - offset);
            Part.Offset = (uint)offset;
            Part.Data.Set(state, offset, count);
            offset += count;
            return count > 0;
        }
    }
}
