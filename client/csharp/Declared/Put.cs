using System;
using System.Runtime.CompilerServices;
using System.Text;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>
    /// Writes protobuf's values, for generated code. Each method takes a place and gives the next, so that the place
    /// stays in a register. Those that take an array need <see cref="Room"/> first.
    /// </summary>
    public static class Put
    {
        const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

        /// <summary>Gives the buffer's memory, with so many bytes free after a place.</summary>
        [MethodImpl(Inline)]
        public static byte[] Room(Bytes to, int at, int more)
        {
            byte[] b = to.Array;
            return more <= b.Length - at ? b : Grow(to, at, more);
        }

        /// <summary>The same, when they are known not to be free.</summary>
        public static byte[] Grow(Bytes to, int at, int more)
        {
            to.Length = at;
            to.Reserve(more);
            return to.Array;
        }

        [MethodImpl(Inline)]
        public static int UInt32(byte[] b, int at, uint value)
        {
            if (value < 0x80) return Tag(b, at, (byte)value);
            if (value >= 0x4000) return UInt64(b, at, value);
            b[at] = (byte)(value & 0xff | 0x80);
            return Tag(b, at + 1, (byte)(value >> 7));
        }

        public static int UInt64(byte[] b, int at, ulong value)
        {
            for (; value >= 0x80; value >>= 7) b[at++] = (byte)(value & 0xff | 0x80);
            b[at] = (byte)value;
            return at + 1;
        }

        /// <summary>Writes a tag of one byte.</summary>
        [MethodImpl(Inline)]
        public static int Tag(byte[] b, int at, byte tag)
        {
            b[at] = tag;
            return at + 1;
        }

        [MethodImpl(Inline)]
        public static int Int32(byte[] b, int at, int value) => value >= 0 ? UInt32(b, at, (uint)value) : Int64(b, at, value);

        public static int Int64(byte[] b, int at, long value) => UInt64(b, at, unchecked((ulong)value));

        [MethodImpl(Inline)]
        public static int SInt32(byte[] b, int at, int value) => UInt32(b, at, unchecked((uint)(value << 1 ^ value >> 31)));

        public static int SInt64(byte[] b, int at, long value) => Int64(b, at, value << 1 ^ value >> 63);

        [MethodImpl(Inline)]
        public static int Bool(byte[] b, int at, bool value) => Tag(b, at, value ? (byte)1 : (byte)0);

        [MethodImpl(Inline)]
        public static int SFixed32(byte[] b, int at, int value)
        {
            // On Mono, a Span takes six times as long.
            unchecked
            {
                b[at] = (byte)value;
                b[at + 1] = (byte)(value >> 8);
                b[at + 2] = (byte)(value >> 16);
                b[at + 3] = (byte)(value >> 24);
            }
            return at + 4;
        }

        public static int Fixed32(byte[] b, int at, uint value) => SFixed32(b, at, unchecked((int)value));

        public static int SFixed64(byte[] b, int at, long value) => SFixed32(b, SFixed32(b, at, unchecked((int)value)), (int)(value >> 32));

        public static int Fixed64(byte[] b, int at, ulong value) => SFixed64(b, at, unchecked((long)value));

        public static int Float(byte[] b, int at, float value) => SFixed32(b, at, BitConverter.SingleToInt32Bits(value));

        public static int Double(byte[] b, int at, double value) => SFixed64(b, at, BitConverter.DoubleToInt64Bits(value));

        /// <summary>Takes up to 11 bytes.</summary>
        public static int Vec(byte[] b, int at, int x, int y)
        {
            int end = at + 1;
            if (x != 0) end = SFixed32(b, Tag(b, end, Get.VecX), x);
            if (y != 0) end = SFixed32(b, Tag(b, end, Get.VecY), y);
            b[at] = (byte)(end - at - 1);
            return end;
        }

        /// <summary>Writes a tag and a number under 2^7.</summary>
        [MethodImpl(Inline)]
        public static void OneByte(byte[] b, int at, byte tag, int value)
        {
            b[at] = tag;
            b[at + 1] = (byte)value;
        }

        /// <summary>Writes a tag and a number from 2^7 to under 2^14.</summary>
        [MethodImpl(Inline)]
        public static void TwoBytes(byte[] b, int at, byte tag, int value)
        {
            OneByte(b, at, tag, value & 0xff | 0x80);
            b[at + 2] = (byte)(value >> 7);
        }

        /// <summary>Writes a tag and a Vec with no zero in it, which take 12 bytes.</summary>
        [MethodImpl(Inline)]
        public static void WholeVec(byte[] b, int at, byte tag, int x, int y)
        {
            OneByte(b, at, tag, 10);
            b[at + 2] = Get.VecX;
            SFixed32(b, at + 3, x);
            b[at + 7] = Get.VecY;
            SFixed32(b, at + 8, y);
        }

        /// <summary>Takes up to 31 bytes.</summary>
        public static int Stream(byte[] b, int at, RngStream value)
        {
            int end = at + 1;
            if (value.Seed != 0) end = UInt32(b, Tag(b, end, 8), value.Seed);
            if (value.Id != 0) end = UInt32(b, Tag(b, end, 16), value.Id);
            if (value.Turn != 0) end = UInt32(b, Tag(b, end, 24), value.Turn);
            if (value.Entity != 0) end = UInt32(b, Tag(b, end, 32), value.Entity);
            if (value.N != 0) end = UInt32(b, Tag(b, end, 40), value.N);
            b[at] = (byte)(end - at - 1);
            return end;
        }

        /// <summary>Whether a float is other than +0.</summary>
        public static bool HasBits(double value) => BitConverter.DoubleToInt64Bits(value) != 0;

        public static bool IsZero(RngStream value) => (value.Seed | value.Id | value.Turn | value.Entity | value.N) == 0;

        /// <summary>Writes bytes as they are.</summary>
        public static int Raw(Bytes to, int at, Bytes value)
        {
            if (value.Length > 0) Buffer.BlockCopy(value.Array, 0, Room(to, at, value.Length), at, value.Length);
            return at + value.Length;
        }

        public static int Bytes(Bytes to, int at, uint tag, Bytes value)
        {
            byte[] b = Room(to, at, 10);
            return Raw(to, UInt32(b, UInt32(b, at, tag), (uint)value.Length), value);
        }

        /// <summary>Null counts as empty.</summary>
        public static int String(Bytes to, int at, uint tag, string value)
        {
            value = value ?? "";
            int start = Open(to, at, tag);
            return Close(to, start, start + Encoding.UTF8.GetBytes(value, 0, value.Length, Room(to, start, 3 * value.Length), start));
        }

        [MethodImpl(Inline)]
        public static int Message(Bytes to, int at, uint tag, Message value)
        {
            int start = Open(to, at, tag);
            return Close(to, start, value.PutAsPart(to, start));
        }

        public static int Messages<T>(Bytes to, int at, uint tag, Repeated<T> list) where T : Message, IReusable<T> =>
            Messages(to, at, tag, list.Items, list.Count);

        // The loop is not generic, because in generic code Mono makes two calls for each use of the list.
        static int Messages(Bytes to, int at, uint tag, Message[] items, int count)
        {
            byte[] b = to.Array;
            for (int i = 0; i < count; i++)
            {
                if (tag < 0x80 && at < b.Length - 1) b[at] = (byte)tag;
                else at = Open(to, at, tag) - 2;
                int end = items[i].PutAsPart(to, at += 2);
                b = to.Array;
                if (end - at < 0x80) b[at - 1] = (byte)(end - at);
                else
                {
                    end = CloseLong(to, at, end);
                    b = to.Array;
                }
                at = end;
            }
            return at;
        }

        public static int MessageUnlessEmpty(Bytes to, int at, uint tag, Message value)
        {
            int start = Open(to, at, tag), end = value.PutAsPart(to, start);
            return end == start ? at : Close(to, start, end);
        }

        /// <summary>Begins a field whose length is not yet known, and gives where its contents start.</summary>
        public static int Open(Bytes to, int at, uint tag) => UInt32(Room(to, at, 6), at, tag) + 1;

        /// <summary>Fills in that length, moving the contents if it takes more than a byte.</summary>
        [MethodImpl(Inline)]
        public static int Close(Bytes to, int start, int end)
        {
            if (end - start >= 0x80) return CloseLong(to, start, end);
            to.Array[start - 1] = (byte)(end - start);
            return end;
        }

        static int CloseLong(Bytes to, int start, int end)
        {
            int count = end - start, extra = 0;
            for (int rest = count >> 7; rest != 0; rest >>= 7) extra++;
            byte[] b = Room(to, end, extra);
            Buffer.BlockCopy(b, start, b, start + extra, count);
            return UInt32(b, start - 1, (uint)count) + count;
        }
    }
}
