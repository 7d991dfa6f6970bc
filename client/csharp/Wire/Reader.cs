using System;
using System.Collections.Generic;
using System.Text;

namespace Douki.Wire
{
    /// <summary>Reads protobuf's values. It never throws: after malformed bytes it is Failed, and gives zeros.</summary>
    internal struct Reader
    {
        const int MaxGroupDepth = 64;
        static readonly Encoding StrictUtf8 = new UTF8Encoding(false, true);
        /// <summary>Short strings seen lately, so that a verdict's reason is not allocated each time. A race only loses an entry.</summary>
        static readonly string[] Recent = new string[256];

        readonly byte[] data;
        readonly int end;
        int at;

        public Reader(byte[] data, int offset, int count)
        {
            this.data = data;
            at = offset;
            end = offset + count;
            Failed = false;
        }

        public bool Failed { get; private set; }

        public bool More => at < end;

        public uint Fail()
        {
            Failed = true;
            at = end;
            return 0;
        }

        public ulong Varint()
        {
            ulong value = 0;
            for (int shift = 0; at < end; shift += 7)
            {
                byte next = data[at++];
                if (shift == 63 && next > 1) break;
                value |= (ulong)(next & 0x7fu) << shift;
                if (next < 0x80) return value;
            }
            return Fail();
        }

        /// <summary>A varint that must fit 32 bits.</summary>
        public uint Number()
        {
            ulong value = Varint();
            return value > uint.MaxValue ? Fail() : (uint)value;
        }

        public uint Tag()
        {
            uint tag = Number();
            return tag < 8 ? Fail() : tag;
        }

        public uint UInt32() => unchecked((uint)Varint());

        public int Int32() => unchecked((int)Varint());

        public int SInt32() => Unzigzag(UInt32());

        public bool Bool() => Varint() != 0;

        public static int Unzigzag(uint value) => (int)(value >> 1) ^ -(int)(value & 1);

        /// <summary>Passes over so many bytes, and says where they are.</summary>
        public ArraySegment<byte> Take(ulong count)
        {
            if (count > (ulong)(end - at)) count = Fail();
            at += (int)count;
            return new ArraySegment<byte>(data, at - (int)count, (int)count);
        }

        /// <summary>Passes over a length and that many bytes.</summary>
        public ArraySegment<byte> Delimited() => Take(Varint());

        public Reader Nested()
        {
            var part = Delimited();
            return new Reader(data, part.Offset, part.Count);
        }

        public void Bytes(Bytes into)
        {
            var part = Delimited();
            into.Set(data, part.Offset, part.Count);
        }

        public void Message(IMessage into)
        {
            var part = Delimited();
            if (!into.Decode(data, part.Offset, part.Count)) Fail();
        }

        public void Packed(List<uint> into)
        {
            var values = Nested();
            while (values.More) into.Add(values.UInt32());
            if (values.Failed) Fail();
        }

        public string String()
        {
            var part = Delimited();
            if (part.Count == 0) return "";
            try
            {
                return part.Count > 32 ? StrictUtf8.GetString(data, part.Offset, part.Count) : ShortString(part.Offset, part.Count);
            }
            catch (ArgumentException)
            {
                Fail();
                return "";
            }
        }

        string ShortString(int offset, int count)
        {
            int hash = 0;
            for (int i = 0; i < count; i++) hash = (hash * 31 + data[offset + i]) & 0xff;
            string known = Recent[hash];
            bool same = known != null && known.Length == count;
            for (int i = 0; same && i < count; i++) same = known[i] < 0x80 && known[i] == data[offset + i];
            return same ? known : Recent[hash] = StrictUtf8.GetString(data, offset, count);
        }

        /// <summary>Passes over a field that is not known.</summary>
        public void Skip(uint tag, int depth = 0)
        {
            switch (tag & 7)
            {
                case 0: Varint(); break;
                case 1: Take(8); break;
                case 2: Delimited(); break;
                case 3:
                    if (depth == MaxGroupDepth) Fail();
                    for (uint inner = Tag(); !Failed && inner != tag + 1; inner = Tag()) Skip(inner, depth + 1);
                    break;
                case 5: Take(4); break;
                default: Fail(); break;
            }
        }
    }
}
