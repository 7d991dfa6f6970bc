using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    /// <summary>Finds which bodies are near each other. It keeps only memory from one step to the next.</summary>
    internal sealed class Crowd
    {
        // Bounds the neighbours that one body finds, so that a thousand on one spot cost no more than a thousand apart.
        private const int MaxPairs = 24;

        // Bounds by how much a giant may find more.
        private const int MaxSize = 32;

        // How often a step goes through the overlaps.
        private const int Passes = 3;

        /// <summary>Two bodies for each pair.</summary>
        public readonly List<Body> Pairs = new List<Body>();

        // The bodies that have a radius, cell by cell, and where each cell's begin. The grid wraps round, so it needs no bounds.
        private Body[] bodies = new Body[0];
        private int[] starts = new int[0];
        private int count, side, shift;

        // The longest sight that is not unusual.
        private long common;

        /// <summary>Lists the bodies that collide and whose sights overlap.</summary>
        public void Pair(List<Body> all)
        {
            File(all);
            Pairs.Clear();
            for (int i = 0; i < count; i++) Search(i);
        }

        /// <summary>Pushes overlapping bodies apart, the smaller one further. Each push sees those before it, so none overshoots.</summary>
        public void Separate()
        {
            for (int pass = 0; pass < Passes; pass++)
            {
                for (int i = 0; i < Pairs.Count; i += 2) Push(Pairs[i], Pairs[i + 1]);
            }
        }

        private static void Push(Body a, Body b)
        {
            Vector apart = b.Place - a.Place;
            long reach = a.Size + b.Size;
            if (!apart.Shorter(reach) || a.Fixed && b.Fixed) return;
            long depth = reach - apart.Length;
            if (apart.IsZero) apart = Vector.Octagon((int)(((long)a.Id + b.Id) % Vector.Sectors), Vector.Fine);
            // One that only stands its ground gives way rather than let the other sink far into it.
            long give = Math.Max(0, depth - reach / 16) / 2;
            long share = a.Fixed ? 0 : b.Fixed ? depth : a.Holds(b) ? give : b.Holds(a) ? depth - give : depth * b.Size / reach;
            a.Place -= apart * share / apart.Length;
            b.Place += apart * (depth - share) / apart.Length;
        }

        private long CellOf(Body b) => (b.Place.Y >> shift & side - 1) * side + (b.Place.X >> shift & side - 1);

        private void File(List<Body> all)
        {
            long mean = common = count = 0;
            foreach (Body b in all)
            {
                if (b.Radius <= 0) continue;
                count++;
                mean += b.Sight;
            }
            mean /= Math.Max(count, 1);
            for (side = 4; side * side < 2 * count;) side *= 2;
            for (shift = 0; 1L << shift < mean;) shift++;
            if (starts.Length != side * side + 1)
            {
                starts = new int[side * side + 1];
                bodies = new Body[side * side / 2];
            }
            Array.Clear(starts, 0, starts.Length);
            foreach (Body b in all)
            {
                if (b.Radius <= 0) continue;
                starts[CellOf(b)]++;
                if (b.Sight <= 2 * mean) common = Math.Max(common, b.Sight);
            }
            for (int cell = 1; cell < starts.Length; cell++) starts[cell] += starts[cell - 1];
            foreach (Body b in all)
            {
                if (b.Radius > 0) bodies[--starts[CellOf(b)]] = b;
            }
        }

        // Pairs a body with those before it. One with an unusual sight instead finds all that see less.
        private void Search(int i)
        {
            Body a = bodies[i];
            long rank = Math.Max(a.Sight, common);
            int limit = rank == common ? i : count, size = (int)Math.Min(rank / common, MaxSize), full = Pairs.Count + 2 * MaxPairs * size * size;
            Box near = Box.Square(a.Place, a.Sight + rank);
            long left = near.Low.X >> shift, top = near.Low.Y >> shift;
            for (long y = 0; y < Math.Min((near.High.Y >> shift) - top + 1, side); y++)
            {
                long row = (top + y & side - 1) * side;
                for (long x = left & side - 1, rest = Math.Min((near.High.X >> shift) - left + 1, side); rest > 0; rest -= side - x, x = 0)
                {
                    for (int j = starts[row + x]; j < Math.Min(starts[row + Math.Min(x + rest, side)], limit); j++)
                    {
                        Body b = bodies[j];
                        if (!(b.Place - a.Place).Shorter(a.Sight + b.Sight) || b.Sight > rank || b.Sight == rank && j >= i || !a.Collides(b)) continue;
                        Pairs.Add(a);
                        Pairs.Add(b);
                        if (Pairs.Count == full) return;
                    }
                }
            }
        }
    }
}
