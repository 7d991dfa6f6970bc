using System;

namespace Douki.Udp
{
    /// <summary>Cuts the incoming stream into messages.</summary>
    internal sealed class Inbox
    {
        private const int FirstBytes = 4096, KeptBytes = 64 << 10;

        private byte[] data = new byte[FirstBytes];
        private int head, tail;

        /// <summary>The first byte that has not arrived.</summary>
        public uint Next { get; private set; }

        /// <summary>What is wrong with the stream, which is then of no more use; or null.</summary>
        public string Error { get; private set; }

        /// <summary>Keeps what is new in a chunk. One that would leave a gap is ignored, and so comes again.</summary>
        public void Accept(byte[] chunk, int offset, int count)
        {
            int known = Endian.Minus(Next, Endian.Big(chunk, offset)), size = count - Limits.OffsetBytes;
            if (known < 0 || known >= size || tail - head >= 2 * Limits.MaxReceivedMessageBytes) return;
            int fresh = size - known, unread = tail - head;
            if (tail + fresh > data.Length)
            {
                byte[] room = unread + fresh > data.Length / 2 ? new byte[2 * (unread + fresh)] : data;
                Buffer.BlockCopy(data, head, room, 0, unread);
                data = room;
                head = 0;
                tail = unread;
            }
            Buffer.BlockCopy(chunk, offset + Limits.OffsetBytes + known, data, tail, fresh);
            tail += fresh;
            Next = unchecked(Next + (uint)fresh);
        }

        /// <summary>Copies the next whole message to the start of payload, which it replaces if that is too short.</summary>
        public bool Take(out int op, ref byte[] payload, out int count)
        {
            op = count = 0;
            int at = head;
            ulong code, size;
            if (Error != null || !ReadVarint(ref at, out code) || !ReadVarint(ref at, out size)) return false;
            if (size > Limits.MaxReceivedMessageBytes)
            {
                Error = "the server sent a message of " + size + " bytes; the limit is " + Limits.MaxReceivedMessageBytes;
                return false;
            }
            if ((int)size > tail - at) return false;
            op = (int)Math.Min(code, int.MaxValue);
            count = (int)size;
            if (count > payload.Length || payload.Length > KeptBytes) payload = new byte[Math.Max(count, FirstBytes)];
            Buffer.BlockCopy(data, at, payload, 0, count);
            head = at + count;
            if (head == tail)
            {
                head = tail = 0;
                if (data.Length > KeptBytes) data = new byte[FirstBytes];
            }
            return true;
        }

        private bool ReadVarint(ref int at, out ulong value)
        {
            value = 0;
            for (int shift = 0; at < tail; shift += 7)
            {
                byte next = data[at++];
                if (shift == 63 && next > 1)
                {
                    Error = "the server sent a message whose header is not two varints";
                    return false;
                }
                value |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80) return true;
            }
            return false;
        }
    }
}
