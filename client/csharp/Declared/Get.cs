using System;
using System.Runtime.CompilerServices;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>
    /// Reads protobuf's values, for generated code. Each method takes a place and gives the next, or <see cref="Failed"/>
    /// for malformed bytes. None throws. Go and TypeScript agree on what is malformed.
    /// </summary>
    public static class Get
    {
        /// <summary>A place beyond every end, so that nothing more is read.</summary>
        public const int Failed = int.MaxValue;

        /// <summary>How deep messages may nest. The outermost counts.</summary>
        public const int MaxDepth = 32;

        public const byte VecX = 1 << 3 | 5, VecY = 2 << 3 | 5;

        const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

        /// <summary>Whether a tag of more than one byte is next.</summary>
        public static bool IsLong(byte[] b, int at, int end, uint tag)
        {
            for (; tag >= 0x80; tag >>= 7)
                if (at >= end || b[at++] != (tag & 0x7f | 0x80)) return false;
            return at < end && b[at] == tag;
        }

        public static int UInt64(byte[] b, int at, int end, out ulong value)
        {
            ulong sum = 0;
            for (int shift = 0; at < end && (shift < 63 || b[at] <= 1); shift += 7)
            {
                byte next = b[at++];
                sum |= (ulong)(next & 0x7fu) << shift;
                if (next >= 0x80) continue;
                value = sum;
                return at;
            }
            value = 0;
            return Failed;
        }

        [MethodImpl(Inline)]
        public static int Int32(byte[] b, int at, int end, out int value)
        {
            if (at < end && (value = b[at]) < 0x80) return at + 1;
            if (at < end - 1 && b[at + 1] < 0x80)
            {
                value = b[at] & 0x7f | b[at + 1] << 7;
                return at + 2;
            }
            return LongInt32(b, at, end, out value);
        }

        static int LongInt32(byte[] b, int at, int end, out int value)
        {
            at = UInt64(b, at, end, out ulong wide);
            value = unchecked((int)wide);
            return at;
        }

        [MethodImpl(Inline)]
        public static int UInt32(byte[] b, int at, int end, out uint value)
        {
            if (at < end && (value = b[at]) < 0x80) return at + 1;
            if (at < end - 1 && b[at + 1] < 0x80)
            {
                value = (uint)(b[at] & 0x7f | b[at + 1] << 7);
                return at + 2;
            }
            return LongUInt32(b, at, end, out value);
        }

        static int LongUInt32(byte[] b, int at, int end, out uint value)
        {
            at = UInt64(b, at, end, out ulong wide);
            value = unchecked((uint)wide);
            return at;
        }

        [MethodImpl(Inline)]
        public static int SInt32(byte[] b, int at, int end, out int value)
        {
            at = Int32(b, at, end, out value);
            value = value >> 1 & int.MaxValue ^ -(value & 1);
            return at;
        }

        public static int Int64(byte[] b, int at, int end, out long value)
        {
            at = UInt64(b, at, end, out ulong wide);
            value = unchecked((long)wide);
            return at;
        }

        public static int SInt64(byte[] b, int at, int end, out long value)
        {
            at = Int64(b, at, end, out value);
            value = value >> 1 & long.MaxValue ^ -(value & 1);
            return at;
        }

        [MethodImpl(Inline)]
        public static int Bool(byte[] b, int at, int end, out bool value)
        {
            value = true;
            return at < end && b[at] == 1 ? at + 1 : AnyBool(b, at, end, out value);
        }

        static int AnyBool(byte[] b, int at, int end, out bool value)
        {
            at = UInt64(b, at, end, out ulong wide);
            value = wide != 0;
            return at;
        }

        [MethodImpl(Inline)]
        public static int SFixed32(byte[] b, int at, int end, out int value)
        {
            bool fits = at <= end - 4;
            value = fits ? Word(b, at) : 0;
            return fits ? at + 4 : Failed;
        }

        [MethodImpl(Inline)]
        public static int Word(byte[] b, int at) => b[at] | b[at + 1] << 8 | b[at + 2] << 16 | b[at + 3] << 24;

        public static int Fixed32(byte[] b, int at, int end, out uint value)
        {
            at = SFixed32(b, at, end, out int signed);
            value = unchecked((uint)signed);
            return at;
        }

        public static int SFixed64(byte[] b, int at, int end, out long value)
        {
            at = SFixed32(b, Fixed32(b, at, end, out uint low), end, out int high);
            value = (long)high << 32 | low;
            return at;
        }

        public static int Fixed64(byte[] b, int at, int end, out ulong value)
        {
            at = SFixed64(b, at, end, out long signed);
            value = unchecked((ulong)signed);
            return at;
        }

        public static int Float(byte[] b, int at, int end, out float value)
        {
            at = SFixed32(b, at, end, out int bits);
            value = BitConverter.Int32BitsToSingle(bits);
            return at;
        }

        public static int Double(byte[] b, int at, int end, out double value)
        {
            at = SFixed64(b, at, end, out long bits);
            value = BitConverter.Int64BitsToDouble(bits);
            return at;
        }

        /// <summary>Reads a length. The contents run from the place that it gives up to stop.</summary>
        [MethodImpl(Inline)]
        public static int Open(byte[] b, int at, int end, out int stop)
        {
            stop = at < end && b[at] < 0x80 ? at + 1 + b[at] : Failed;
            return stop <= end ? at + 1 : OpenLong(b, at, end, out stop);
        }

        static int OpenLong(byte[] b, int at, int end, out int stop)
        {
            at = UInt64(b, at, end, out ulong length);
            bool fits = at <= end && length <= (ulong)(end - at);
            stop = fits ? at + (int)length : end;
            return fits ? at : Failed;
        }

        public static int Bytes(byte[] b, int at, int end, Bytes into)
        {
            if ((at = Open(b, at, end, out int stop)) == Failed) return Failed;
            into.Set(b, at, stop - at);
            return stop;
        }

        public static int String(byte[] b, int at, int end, out string value)
        {
            at = Open(b, at, end, out int stop);
            string text = at == Failed ? null : Texts.Of(b, at, stop - at);
            value = text ?? "";
            return text == null ? Failed : stop;
        }

        [MethodImpl(Inline)]
        public static int Message(byte[] b, int at, int end, int depth, Message into)
        {
            at = Open(b, at, end, out int stop);
            return depth == MaxDepth ? Failed : into.GetAsPart(b, at, stop, depth + 1);
        }

        /// <summary>Reads the messages that follow one another under the next tag, which is of one byte.</summary>
        public static int Messages<T>(byte[] b, int at, int end, int depth, Repeated<T> into) where T : Message, IReusable<T>
        {
            if (depth == MaxDepth) return Failed;
            for (byte tag = b[at]; at < end && b[at] == tag;)
            {
                into.Count = Refill(b, ref at, end, depth + 1, into.Items, into.Count);
                if (at < end && b[at] == tag) at = Message(b, at + 1, end, depth, into.Add());
            }
            return at;
        }

        // Reads short messages into the elements that a list has kept, and gives its count. Like Put's loop, it is not generic.
        static int Refill(byte[] b, ref int place, int end, int depth, Message[] items, int count)
        {
            int at = place;
            for (int tag = b[at]; at < end - 1 && b[at] == tag && count < items.Length; count++)
            {
                Message item = items[count];
                int length = b[at + 1];
                if (item == null || length >= 0x80 || length > end - at - 2) break;
                item.Clear();
                at = item.GetAsPart(b, at + 2, at + 2 + length, depth);
            }
            place = at;
            return count;
        }

        [MethodImpl(Inline)]
        public static int Vec(byte[] b, int at, int end, int depth, ref Vec value)
        {
            if (at > end - 11 || b[at] != 10 || b[at + 1] != VecX || b[at + 6] != VecY || depth == MaxDepth) return AnyVec(b, at, end, depth, ref value);
            value.X.Steps = Word(b, at + 2);
            value.Y.Steps = Word(b, at + 7);
            return at + 11;
        }

        public static int AnyVec(byte[] b, int at, int end, int depth, ref Vec value)
        {
            for (at = Open(b, at, end, out end); at < end;)
            {
                if (b[at] == VecX) at = SFixed32(b, at + 1, end, out value.X.Steps);
                else if (b[at] == VecY) at = SFixed32(b, at + 1, end, out value.Y.Steps);
                else at = Skip(b, at, end, 1, 2);
            }
            return depth == MaxDepth ? Failed : at;
        }

        public static int Stream(byte[] b, int at, int end, int depth, ref RngStream value)
        {
            for (at = Open(b, at, end, out end); at < end;)
            {
                switch (b[at])
                {
                    case 8: at = UInt32(b, at + 1, end, out value.Seed); break;
                    case 16: at = UInt32(b, at + 1, end, out value.Id); break;
                    case 24: at = UInt32(b, at + 1, end, out value.Turn); break;
                    case 32: at = UInt32(b, at + 1, end, out value.Entity); break;
                    case 40: at = UInt32(b, at + 1, end, out value.N); break;
                    default: at = Skip(b, at, end, 1, 5); break;
                }
            }
            return depth == MaxDepth ? Failed : at;
        }

        /// <summary>Passes over a field whose number is not from first to last. One that is has the wrong type.</summary>
        public static int Skip(byte[] b, int at, int end, uint first, uint last)
        {
            at = UInt64(b, at, end, out ulong tag);
            if (tag < 8 || tag > uint.MaxValue || b[at - 1] == 0 || tag >> 3 >= first && tag >> 3 <= last) return Failed;
            switch (tag & 7)
            {
                case 0: return UInt64(b, at, end, out ulong varint);
                case 1: return SFixed64(b, at, end, out long eight);
                case 2: return Open(b, at, end, out int stop) == Failed ? Failed : stop;
                case 5: return SFixed32(b, at, end, out int four);
                default: return Failed;
            }
        }
    }
}
