using System;
using System.Collections;
using System.Collections.Generic;
using Douki.Declared;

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
        public int Count { get; internal set; }

        /// <summary>The elements, then those that wait to be used again, and then nulls.</summary>
        internal T[] Items => items;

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

        /// <summary>Adds a copy of an element, and gives the copy.</summary>
        public T Add(T item)
        {
            // A removed element that is added again may be the very one that is next to be used.
            if (Count < items.Length && items[Count] == item) return items[Count++];
            T copy = Add();
            copy.CopyFrom(item);
            return copy;
        }

        /// <summary>Adds an empty element before another, and gives it to be filled.</summary>
        public T Insert(int index)
        {
            if (index < 0 || index > Count) throw new ArgumentOutOfRangeException(nameof(index));
            T item = Add();
            Lists.Move(items, Count - 1, index);
            return item;
        }

        /// <summary>Removes an element, which a later Add uses again.</summary>
        public void RemoveAt(int index)
        {
            if (index < 0 || index >= Count) throw new ArgumentOutOfRangeException(nameof(index));
            Lists.Move(items, index, --Count);
        }

        /// <summary>Removes the elements that pass a test, and keeps the order of the rest.</summary>
        public void RemoveAll(Predicate<T> test)
        {
            int kept = 0;
            for (int i = 0; i < Count; i++)
            {
                T item = items[i];
                if (test(item)) continue;
                items[i] = items[kept];
                items[kept++] = item;
            }
            Count = kept;
        }

        /// <summary>Sorts the list. Equal elements keep their order, so every runtime gives the same result.</summary>
        public void Sort(Comparison<T> compare)
        {
            for (int next = 1; next < Count; next++)
            {
                int low = 0;
                for (int high = next; low < high;)
                {
                    int middle = (low + high) / 2;
                    if (compare(items[middle], items[next]) <= 0) low = middle + 1;
                    else high = middle;
                }
                Lists.Move(items, next, low);
            }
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
}
