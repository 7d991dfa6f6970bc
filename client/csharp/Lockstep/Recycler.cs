using System.Collections.Generic;

namespace Douki
{
    /// <summary>Keeps a bounded number of objects for reuse. They come back as they were left.</summary>
    internal sealed class Recycler<T> where T : class
    {
        private const int MaxKept = 256;

        private readonly Stack<T> free = new Stack<T>();

        /// <summary>Gives null if none is free.</summary>
        public T Take() => free.Count > 0 ? free.Pop() : null;

        public void Give(T item)
        {
            if (free.Count < MaxKept) free.Push(item);
        }
    }
}
