using System;
using System.Collections.Generic;

namespace Douki
{
    /// <summary>
    /// The keyed generator. Each turn and entity has a sequence of its own. The fields are its whole state,
    /// and it is a struct: a copy is a saved state, so pass it by ref and keep it out of readonly fields.
    /// </summary>
    [Serializable]
    public struct RngStream
    {
        public uint Seed, Id, Turn, Entity;

        /// <summary>How many words have been drawn for this turn and entity.</summary>
        public uint N;

        /// <summary>Takes the match's seed, and the game's own number for what the stream is for.</summary>
        public RngStream(uint seed, uint id) : this()
        {
            Seed = seed;
            Id = id;
        }

        /// <summary>The start of the sequence for a turn and an entity. This stream stays as it is.</summary>
        public RngStream At(uint turn, uint entity) => new RngStream(Seed, Id) { Turn = turn, Entity = entity };

        /// <summary>The first word of Philox for counter (Turn, Entity, N, 0) and key (Seed, Id). Adds one to N.</summary>
        public uint NextUInt32()
        {
            uint a = Turn, b = Entity, c = unchecked(N++), d = 0;
            Rng.Philox(ref a, ref b, ref c, ref d, Seed, Id);
            return a;
        }

        /// <summary>A number in [0, bound), each as likely as any other.</summary>
        public uint Below(uint bound)
        {
            Rng.CheckBound(bound);
            // Without the lowest 2^32 mod bound words, the rest divide evenly among the results.
            uint surplus = unchecked(0 - bound) % bound;
            while (true)
            {
                uint word = NextUInt32();
                if (word >= surplus) return word % bound;
            }
        }

        /// <summary>A number from low to high, both included.</summary>
        public int Between(int low, int high)
        {
            if (low > high) throw new ArgumentException("The range is empty; give the lower end first.");
            uint span = (uint)((long)high - low);
            return (int)((long)low + (span == uint.MaxValue ? NextUInt32() : Below(span + 1)));
        }

        /// <summary>True, on average, so many times out of so many.</summary>
        public bool Chance(uint times, uint outOf) => Below(outOf) < times;

        /// <summary>An index of weights, each as likely as its share of their sum.</summary>
        public int Weighted(IReadOnlyList<uint> weights)
        {
            ulong sum = 0;
            for (int i = 0; i < weights.Count; i++) sum += weights[i];
            if (sum == 0 || sum > uint.MaxValue)
                throw new ArgumentException($"The weights add up to {sum}; the sum must be from 1 to 4294967295.");
            int index = 0;
            for (uint rest = Below((uint)sum); rest >= weights[index]; index++) rest -= weights[index];
            return index;
        }

        /// <summary>Puts the items in a random order, in place.</summary>
        public void Shuffle<T>(IList<T> items)
        {
            for (int i = items.Count - 1; i > 0; i--)
            {
                int j = (int)Below((uint)i + 1);
                T item = items[i];
                items[i] = items[j];
                items[j] = item;
            }
        }
    }
}
