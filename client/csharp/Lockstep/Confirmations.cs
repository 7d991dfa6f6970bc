using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Remembers a checksum of each state that the game was given, so that a repair need not give it again.</summary>
    internal sealed class Confirmations
    {
        // The list first grows after 18 minutes at 60 turns a second.
        private readonly List<uint> sums = new List<uint>(1 << 16);
        private uint first;

        /// <summary>Notes the state after a turn, and reports whether the game has yet to see it.</summary>
        public bool IsNews(uint turn, Bytes state)
        {
            uint sum = States.Sum(state);
            if (turn < first || turn - first > sums.Count)
            {
                first = turn; // A snapshot has skipped some.
                sums.Clear();
            }
            int index = (int)(turn - first);
            if (index == sums.Count)
            {
                sums.Add(sum);
                return true;
            }
            bool changed = sums[index] != sum;
            sums[index] = sum;
            return changed;
        }
    }
}
