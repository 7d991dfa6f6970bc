using System.Collections.Generic;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>Keeps the draws that the game was given, until End reveals the secret behind them.</summary>
    internal sealed class DrawLog
    {
        /// <summary>At 12 bytes each. Later ones go unchecked.</summary>
        const int MaxDraws = 1 << 20;

        struct Entry { public uint Index, Bound, Value; }

        readonly List<Entry> draws = new List<Entry>();

        public void Add(Drawn drawn)
        {
            if (draws.Count < MaxDraws) draws.Add(new Entry { Index = drawn.Index, Bound = drawn.Bound, Value = drawn.Value });
        }

        public void Clear() => draws.Clear();

        public bool Verify(byte[] commitment, byte[] secret)
        {
            if (secret.Length == 0) return draws.Count == 0;
            return Rng.Commitment(secret).SequenceEqual(commitment)
                && draws.TrueForAll(draw => draw.Bound != 0 && Rng.Drawn(secret, draw.Index, draw.Bound) == draw.Value);
        }
    }
}
