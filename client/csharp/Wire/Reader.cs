using System;
using Douki.Declared;

namespace Douki.Wire
{
    /// <summary>Reads protobuf's values, for code that is written by hand. It never throws: after malformed bytes it is Failed, and gives zeros.</summary>
    internal struct Reader
    {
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
            at = Get.UInt64(data, at, end, out ulong value);
            return at == Get.Failed ? Fail() : value;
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

        public int Int32() => unchecked((int)Varint());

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

        public void Bytes(Bytes into)
        {
            var part = Delimited();
            into.Set(data, part.Offset, part.Count);
        }

        public string String()
        {
            var part = Delimited();
            string text = Texts.Of(data, part.Offset, part.Count);
            if (text == null) Fail();
            return text ?? "";
        }

        /// <summary>Passes over the value that follows a tag, and gives its bytes, without any length.</summary>
        public ArraySegment<byte> Skip(uint tag)
        {
            int start = at;
            switch (tag & 7)
            {
                case 0: Varint(); return new ArraySegment<byte>(data, start, at - start);
                case 1: return Take(8);
                case 2: return Delimited();
                case 5: return Take(4);
                default: return Take(Fail());
            }
        }
    }
}
