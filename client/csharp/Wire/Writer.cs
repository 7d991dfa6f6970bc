using System;
using System.Collections.Generic;
using System.Text;

namespace Douki.Wire
{
    /// <summary>Appends protobuf's fields.</summary>
    internal static class Writer
    {
        public static void Varint(Bytes to, ulong value)
        {
            for (; value >= 0x80; value >>= 7) to.Append((byte)(value & 0x7f | 0x80));
            to.Append((byte)value);
        }

        public static void UInt32(Bytes to, uint tag, uint value)
        {
            Varint(to, tag);
            Varint(to, value);
        }

        public static void Int32(Bytes to, uint tag, int value)
        {
            Varint(to, tag);
            Varint(to, unchecked((ulong)value));
        }

        public static void SInt32(Bytes to, uint tag, int value) => UInt32(to, tag, unchecked((uint)(value << 1 ^ value >> 31)));

        public static void Bool(Bytes to, uint tag, bool value) => UInt32(to, tag, value ? 1u : 0u);

        public static void Double(Bytes to, uint tag, double value)
        {
            Varint(to, tag);
            long bits = BitConverter.DoubleToInt64Bits(value);
            for (int shift = 0; shift < 64; shift += 8) to.Append((byte)(bits >> shift & 0xff));
        }

        public static void Bytes(Bytes to, uint tag, Bytes value) => Bytes(to, tag, value.Array, 0, value.Length);

        public static void Bytes(Bytes to, uint tag, byte[] data, int offset, int count)
        {
            UInt32(to, tag, (uint)count);
            to.Append(data, offset, count);
        }

        public static void String(Bytes to, uint tag, string value)
        {
            int count = Encoding.UTF8.GetByteCount(value);
            UInt32(to, tag, (uint)count);
            to.Reserve(count);
            to.Length += Encoding.UTF8.GetBytes(value, 0, value.Length, to.Array, to.Length);
        }

        public static void Packed(Bytes to, uint tag, List<uint> values)
        {
            if (values.Count == 0) return;
            int start = Begin(to, tag);
            foreach (uint value in values) Varint(to, value);
            End(to, start);
        }

        public static void Message(Bytes to, uint tag, IMessage message)
        {
            int start = Begin(to, tag);
            message.Encode(to);
            End(to, start);
        }

        /// <summary>Opens a field whose length is not yet known, and gives what End needs.</summary>
        public static int Begin(Bytes to, uint tag)
        {
            UInt32(to, tag, 0);
            return to.Length;
        }

        /// <summary>Fills in the length, moving the contents if it takes more than a byte.</summary>
        public static void End(Bytes to, int start)
        {
            int count = to.Length - start, extra = 0;
            for (int rest = count >> 7; rest != 0; rest >>= 7) extra++;
            if (extra > 0)
            {
                to.Reserve(extra);
                Buffer.BlockCopy(to.Array, start, to.Array, start + extra, count);
            }
            to.Length = start - 1;
            Varint(to, (uint)count);
            to.Length += count;
        }
    }
}
