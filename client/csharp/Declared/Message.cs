using System.Runtime.CompilerServices;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>A message that <c>douki generate</c> wrote. It owns all its parts, and uses their memory again.</summary>
    public abstract class Message
    {
        static readonly Field[] None = new Field[0];

        /// <summary>Its fields, as game.proto names them.</summary>
        public virtual Field[] Describe() => None;

        /// <summary>Empties every field, and keeps the memory.</summary>
        public abstract void Clear();

        /// <summary>Appends the message's bytes, which are the same in Go and TypeScript.</summary>
        public void Encode(Bytes to) => to.Length = PutFields(to, to.Length);

        /// <summary>The message's bytes, in an array that is the caller's to keep.</summary>
        public byte[] Encode()
        {
            var bytes = new Bytes();
            Encode(bytes);
            return bytes.ToArray();
        }

        /// <summary>Replaces every field. It gives false for malformed bytes, after which the fields mean nothing.</summary>
        public bool Decode(byte[] data, int offset, int count)
        {
            Clear();
            return GetFields(data, offset, offset + count, 1) == offset + count;
        }

        /// <summary>The same, for all of a buffer.</summary>
        public bool Decode(Bytes data) => Decode(data.Array, 0, data.Length);

        /// <summary>Writes the fields from a place on, and gives the place after them.</summary>
        protected abstract int PutFields(Bytes to, int at);

        /// <summary>Reads fields up to end, and gives end or <see cref="Get.Failed"/>.</summary>
        protected abstract int GetFields(byte[] b, int at, int end, int depth);

        /// <summary>Passes over a field that was not read. One that the message has is then of the wrong type.</summary>
        protected int SkipField(byte[] b, int at, int end, Bytes kept)
        {
            Get.UInt32(b, at, end, out uint tag);
            foreach (Field field in Describe())
                if (field.Number == tag >> 3) return Get.Failed;
            int next = Get.Skip(b, at, end, 0, 0);
            if (next != Get.Failed) kept?.Append(b, at, next - at);
            return next;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal int PutAsPart(Bytes to, int at) => PutFields(to, at);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal int GetAsPart(byte[] b, int at, int end, int depth) => GetFields(b, at, end, depth);
    }
}
