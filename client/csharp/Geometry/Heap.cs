using System;

namespace Douki.Smooth
{
    /// <summary>A binary heap. Every language has this very one, since it decides between paths of equal length.</summary>
    internal sealed class Heap
    {
        public int Count;
        private long[] ranks = new long[64];
        private int[] items = new int[64];

        public void Push(long rank, int item)
        {
            if (Count == ranks.Length)
            {
                Array.Resize(ref ranks, 2 * Count);
                Array.Resize(ref items, 2 * Count);
            }
            int i = Count++;
            for (; i > 0 && ranks[(i - 1) / 2] > rank; i = (i - 1) / 2) Move((i - 1) / 2, i);
            ranks[i] = rank;
            items[i] = item;
        }

        public int Pop()
        {
            int top = items[0], size = --Count, i = 0;
            for (int child = 1; child < size; i = child, child = 2 * child + 1)
            {
                if (child + 1 < size && ranks[child + 1] < ranks[child]) child++;
                if (ranks[child] >= ranks[size]) break;
                Move(child, i);
            }
            Move(size, i);
            return top;
        }

        private void Move(int from, int to)
        {
            ranks[to] = ranks[from];
            items[to] = items[from];
        }
    }
}
