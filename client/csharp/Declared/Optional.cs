using System;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>An optional message. It owns the message, and uses it again after <see cref="Clear"/>.</summary>
    public sealed class Optional<T> where T : class, IReusable<T>
    {
        readonly Func<T> create;
        T value;

        /// <summary>An absent message, which <paramref name="create"/> makes when it is first set.</summary>
        public Optional(Func<T> create) { this.create = create; }

        public bool HasValue { get; private set; }

        /// <summary>Null while it is absent.</summary>
        public T Value => HasValue ? value : null;

        /// <summary>Gives the message to be filled. If it was absent, it is now present and empty.</summary>
        public T Set()
        {
            if (!HasValue) (value = value ?? create()).Clear();
            HasValue = true;
            return value;
        }

        /// <summary>Makes it absent, and keeps the memory.</summary>
        public void Clear() => HasValue = false;

        /// <summary>Makes it a deep copy of another.</summary>
        public void CopyFrom(Optional<T> other)
        {
            if (other.HasValue) Set().CopyFrom(other.value);
            else Clear();
        }
    }
}
