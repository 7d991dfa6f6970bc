using System;
using System.Collections.Generic;

namespace Douki
{
    /// <summary>
    /// Keeps a bounded number of objects for reuse. They come back as they were left. It makes a reserve at the first
    /// Take and lends in rotation, so that all have grown to their working size before a slow frame needs many at once.
    /// </summary>
    internal sealed class Recycler<T> where T : class
    {
        private const int MaxKept = 256;

        private readonly Queue<T> free = new Queue<T>();
        private readonly Func<T> create;
        private int toMake;

        public Recycler(Func<T> create, int reserve = 16)
        {
            this.create = create;
            toMake = reserve;
        }

        public T Take()
        {
            for (; toMake > 0; toMake--) free.Enqueue(create());
            return free.Count > 0 ? free.Dequeue() : create();
        }

        public void Give(T item)
        {
            if (free.Count < MaxKept) free.Enqueue(item);
        }
    }
}
