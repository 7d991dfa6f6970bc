using System;
using System.Collections;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>
    /// A declared map. It is always walked in the order of its keys, so that a game which walks one stays deterministic.
    /// It may change during a walk, each step of which goes to the least key above the last.
    /// </summary>
    public abstract class SortedMap<K, V> : IReadOnlyCollection<KeyValuePair<K, V>>
    {
        static readonly IComparer<K> Order = new CodePointOrder() as IComparer<K> ?? Comparer<K>.Default;

        K[] keys = new K[0];

        /// <summary>Past Count, these are left over from removed keys.</summary>
        internal V[] Values = new V[0];

        /// <summary>How many keys there are.</summary>
        public int Count { get; private set; }

        public bool ContainsKey(K key) => Find(key) >= 0;

        public bool TryGetValue(K key, out V value)
        {
            int at = Find(key);
            value = at < 0 ? default(V) : Values[at];
            return at >= 0;
        }

        /// <summary>Gives false if the key was not there.</summary>
        public bool Remove(K key)
        {
            int at = Find(key);
            if (at < 0) return false;
            Count--;
            Move(at, Count);
            return true;
        }

        /// <summary>Empties the map, and keeps the memory.</summary>
        public void Clear() => Count = 0;

        /// <summary>Serves foreach, without allocating.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<KeyValuePair<K, V>> IEnumerable<KeyValuePair<K, V>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Gives a key's index, after adding the key if it is missing.</summary>
        internal int Place(K key)
        {
            int at = Find(key);
            if (at >= 0) return at;
            if (Count == keys.Length)
            {
                Array.Resize(ref keys, Math.Max(4, 2 * Count));
                Array.Resize(ref Values, keys.Length);
            }
            keys[Count] = key;
            Move(Count++, ~at);
            return ~at;
        }

        // Gives the complement of the place for a key that is missing.
        int Find(K key)
        {
            if (Count == 0 || Order.Compare(keys[Count - 1], key) < 0) return ~Count;
            int low = 0;
            for (int high = Count - 1; low < high;)
            {
                int middle = (low + high) / 2;
                if (Order.Compare(keys[middle], key) < 0) low = middle + 1;
                else high = middle;
            }
            return Order.Compare(keys[low], key) == 0 ? low : ~low;
        }

        void Move(int from, int to)
        {
            Lists.Move(keys, from, to);
            Lists.Move(Values, from, to);
        }

        /// <summary>A place in the map.</summary>
        public struct Enumerator : IEnumerator<KeyValuePair<K, V>>
        {
            readonly SortedMap<K, V> map;
            int index;

            internal Enumerator(SortedMap<K, V> map) : this()
            {
                this.map = map;
                index = -1;
            }

            /// <inheritdoc/>
            public KeyValuePair<K, V> Current { get; private set; }

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext()
            {
                bool moved = index >= 0 && (index >= map.Count || Order.Compare(map.keys[index], Current.Key) != 0);
                int last = moved ? map.Find(Current.Key) : index;
                index = moved && last < 0 ? ~last : last + 1;
                if (index >= map.Count) return false;
                Current = new KeyValuePair<K, V>(map.keys[index], map.Values[index]);
                return true;
            }

            void IEnumerator.Reset() => index = -1;

            /// <inheritdoc/>
            public void Dispose() { }
        }
    }

    /// <summary>A declared map of numbers, strings, enums or vectors.</summary>
    public sealed class ValueMap<K, V> : SortedMap<K, V>
    {
        readonly V zero;

        /// <summary>An empty map, in which a missing key reads as <paramref name="zero"/>.</summary>
        public ValueMap(V zero) { this.zero = zero; }

        /// <summary>A key's value, or zero if it is missing. So <c>scores[slot] += 1</c> always works.</summary>
        public V this[K key]
        {
            get => TryGetValue(key, out V value) ? value : zero;
            set
            {
                int at = Place(key);
                Values[at] = value;
            }
        }

        /// <summary>Makes it a copy of another.</summary>
        public void CopyFrom(ValueMap<K, V> other)
        {
            if (other == this) return;
            Clear();
            foreach (var entry in other) this[entry.Key] = entry.Value;
        }
    }

    /// <summary>A declared map of messages or bytes. It owns its values, and uses a removed one again.</summary>
    public sealed class MessageMap<K, V> : SortedMap<K, V> where V : class, IReusable<V>
    {
        readonly Func<V> create;

        /// <summary>An empty map, whose values <paramref name="create"/> makes.</summary>
        public MessageMap(Func<V> create) { this.create = create; }

        /// <summary>A key's value, or null if it is missing.</summary>
        public V this[K key] => TryGetValue(key, out V value) ? value : null;

        /// <summary>Gives a key an empty value, in place of any that it has, and gives that to be filled.</summary>
        public V Add(K key)
        {
            int at = Place(key);
            V value = Values[at] ?? (Values[at] = create());
            value.Clear();
            return value;
        }

        /// <summary>Makes it a deep copy of another.</summary>
        public void CopyFrom(MessageMap<K, V> other)
        {
            if (other == this) return;
            Clear();
            foreach (var entry in other) Add(entry.Key).CopyFrom(entry.Value);
        }
    }

    /// <summary>The order of strings' UTF-8 bytes.</summary>
    internal sealed class CodePointOrder : IComparer<string>
    {
        public int Compare(string a, string b)
        {
            a = a ?? "";
            b = b ?? "";
            for (int i = 0; i < a.Length && i < b.Length; i++)
                if (a[i] != b[i]) return Rank(a[i]) - Rank(b[i]);
            return a.Length - b.Length;
        }

        // A surrogate stands for a code point above every other unit's.
        static int Rank(char unit) => char.IsSurrogate(unit) ? unit + 0x10000 : unit;
    }
}
