using System;

namespace Douki.Wire
{
    /// <summary>A reusable run of bytes: the first <see cref="Length"/> of <see cref="Array"/>.</summary>
    public sealed class Bytes : IReusable<Bytes>
    {
        static readonly byte[] None = new byte[0];

        /// <summary>The memory, which is often longer than the bytes. It is never null.</summary>
        public byte[] Array { get; private set; } = None;

        /// <summary>How many bytes there are.</summary>
        public int Length { get; internal set; }

        /// <summary>Copies all of an array. Null counts as empty.</summary>
        public void Set(byte[] data) => Set(data ?? None, 0, data == null ? 0 : data.Length);

        /// <summary>Copies part of an array.</summary>
        public void Set(byte[] data, int offset, int count)
        {
            Length = 0;
            Append(data, offset, count);
        }

        /// <summary>Adds part of an array to the end.</summary>
        public void Append(byte[] data, int offset, int count)
        {
            Reserve(count);
            Buffer.BlockCopy(data, offset, Array, Length, count);
            Length += count;
        }

        /// <summary>Adds a byte to the end.</summary>
        public void Append(byte value)
        {
            Reserve(1);
            Array[Length++] = value;
        }

        /// <summary>A copy that is the caller's to keep.</summary>
        public byte[] ToArray()
        {
            var copy = Length == 0 ? None : new byte[Length];
            Buffer.BlockCopy(Array, 0, copy, 0, Length);
            return copy;
        }

        /// <summary>Whether both hold the same bytes.</summary>
        public bool SameAs(Bytes other)
        {
            if (Length != other.Length) return false;
            for (int i = 0; i < Length; i++)
                if (Array[i] != other.Array[i]) return false;
            return true;
        }

        /// <inheritdoc/>
        public void Clear() => Length = 0;

        /// <inheritdoc/>
        public void CopyFrom(Bytes other) => Set(other.Array, 0, other.Length);

        /// <summary>Makes room for so many more bytes.</summary>
        internal void Reserve(int more)
        {
            if (more <= Array.Length - Length) return;
            var larger = new byte[Math.Max(Length + more, Math.Max(16, 2 * Array.Length))];
            Buffer.BlockCopy(Array, 0, larger, 0, Length);
            Array = larger;
        }
    }
}
