using System;
using System.Collections.Generic;

namespace Douki.Declared
{
    /// <summary>What generated code and the collections do to lists, without allocating.</summary>
    public static class Lists
    {
        /// <summary>AddRange would allocate on some runtimes.</summary>
        public static void Copy<T>(List<T> from, List<T> to)
        {
            if (from == to) return;
            to.Clear();
            foreach (T value in from) to.Add(value);
        }

        /// <summary>Moves one element, and shifts those between to make way.</summary>
        internal static void Move<T>(T[] items, int from, int to)
        {
            if (from == to) return;
            T moved = items[from];
            if (from < to) Array.Copy(items, from + 1, items, from, to - from);
            else Array.Copy(items, to, items, to + 1, from - to);
            items[to] = moved;
        }
    }
}
