using System;
using System.Collections;
using System.Collections.Generic;

namespace Douki.Wire
{
    /// <summary>A list that owns its elements, and uses them again after <see cref="Clear"/>.</summary>
    public sealed class Repeated<T> : IReadOnlyList<T> where T : class, IReusable<T>
    {
        static readonly T[] None = new T[0];
        readonly Func<T> create;
        T[] items = None;

        /// <summary>An empty list, whose elements <paramref name="create"/> makes.</summary>
        public Repeated(Func<T> create) { this.create = create; }

        /// <summary>How many elements there are.</summary>
        public int Count { get; private set; }

        /// <summary>An element, counting from 0.</summary>
        public T this[int index]
        {
            get
            {
                if (index < 0 || index >= Count) throw new ArgumentOutOfRangeException(nameof(index));
                return items[index];
            }
        }

        /// <summary>Adds an empty element, and gives it to be filled.</summary>
        public T Add()
        {
            if (Count == items.Length) Array.Resize(ref items, Math.Max(4, 2 * Count));
            var item = items[Count] ?? (items[Count] = create());
            item.Clear();
            Count++;
            return item;
        }

        /// <summary>Empties the list, and keeps the memory.</summary>
        public void Clear() => Count = 0;

        /// <summary>Makes it a deep copy of another.</summary>
        public void CopyFrom(Repeated<T> other)
        {
            if (other == this) return;
            Clear();
            foreach (var item in other) Add().CopyFrom(item);
        }

        /// <summary>Serves foreach, without allocating.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>A place in the list.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            readonly Repeated<T> list;
            int index;

            internal Enumerator(Repeated<T> list)
            {
                this.list = list;
                index = -1;
            }

            /// <inheritdoc/>
            public T Current => list.items[index];

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++index < list.Count;

            void IEnumerator.Reset() => index = -1;

            /// <inheritdoc/>
            public void Dispose() { }
        }
    }

    internal static class Lists
    {
        /// <summary>AddRange would allocate on some runtimes.</summary>
        public static void Copy(List<uint> from, List<uint> to)
        {
            if (from == to) return;
            to.Clear();
            foreach (uint value in from) to.Add(value);
        }
    }
}
