using System;

namespace Douki.Udp
{
    /// <summary>One of the ways in which the stream travels.</summary>
    internal enum Carrier { Repeat, Kcp, Tunnel }

    /// <summary>The part of the outgoing stream that the server has not acknowledged.</summary>
    internal sealed class SendQueue
    {
        private const int MaxHeaderBytes = 10;

        private readonly int[] taken = new int[3]; // How much each carrier has sent.
        private byte[] data = new byte[2 * Limits.MaxSentMessageBytes];
        private int head;
        private uint start;

        public int Size { get; private set; }

        public int Taken(Carrier carrier) => taken[(int)carrier];

        public int Waiting(Carrier carrier) => Size - Taken(carrier);

        /// <summary>Makes a carrier begin again at the first unacknowledged byte.</summary>
        public void Rewind(Carrier carrier) => taken[(int)carrier] = 0;

        /// <summary>Adds a message, unless the queue would then be over its limit.</summary>
        public bool Push(int op, byte[] payload, int offset, int count)
        {
            int most = Size + MaxHeaderBytes + count;
            if (most > Limits.MaxQueueBytes) return false;
            if (head + most > data.Length)
            {
                byte[] room = most > data.Length / 2 ? new byte[2 * most] : data;
                Buffer.BlockCopy(data, head, room, 0, Size);
                data = room;
                head = 0;
            }
            PushVarint(unchecked((uint)op));
            PushVarint((uint)count);
            Buffer.BlockCopy(payload, offset, data, head + Size, count);
            Size += count;
            return true;
        }

        /// <summary>Writes a chunk of a carrier's next bytes, up to limit, and gives its length.</summary>
        public int Take(Carrier carrier, int limit, byte[] to, int at)
        {
            int from = Taken(carrier), count = Math.Min(Waiting(carrier), limit);
            taken[(int)carrier] += count;
            Endian.PutBig(to, at, unchecked(start + (uint)from));
            Buffer.BlockCopy(data, head + from, to, at + Limits.OffsetBytes, count);
            return Limits.OffsetBytes + count;
        }

        /// <summary>Takes the first byte that the server lacks, and says whether that is news.</summary>
        public bool Acknowledge(uint ack)
        {
            int count = Endian.Minus(ack, start);
            if (count <= 0 || count > Size) return false;
            start = ack;
            Size -= count;
            head = Size == 0 ? 0 : head + count;
            for (int i = 0; i < taken.Length; i++) taken[i] = Math.Max(0, taken[i] - count);
            return true;
        }

        private void PushVarint(uint value)
        {
            for (; value >= 0x80; value >>= 7) data[head + Size++] = (byte)(value & 0x7f | 0x80);
            data[head + Size++] = (byte)value;
        }
    }
}
