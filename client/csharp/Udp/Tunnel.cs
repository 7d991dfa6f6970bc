using System;

namespace Douki.Udp
{
    /// <summary>Carries the stream through a WebSocket, Nakama's or Douki's own, when datagrams cannot carry its bytes or its acks.</summary>
    internal sealed class Tunnel
    {
        public const byte Closed = 1;
        public const int HeaderBytes = 5;
        public const int MaxMessageBytes = HeaderBytes + Limits.OffsetBytes + Limits.MaxTunnelBytes;
        public const string Malformed = "the server sent a malformed tunnel message";

        private readonly SendQueue queue;
        private readonly Inbox inbox;
        private uint acked; // What the last tunnel message acknowledged.
        private bool moved; // To another socket, which has had no message yet.

        public Tunnel(SendQueue queue, Inbox inbox)
        {
            this.queue = queue;
            this.inbox = inbox;
        }

        /// <summary>When a message is owed just to acknowledge.</summary>
        public long AckAt { get; private set; } = Limits.Never;

        /// <summary>When what was tunnelled is taken for dropped, as happens when a match's input queue is full.</summary>
        public long RetryAt { get; set; } = Limits.Never;

        public static bool IsWellFormed(byte[] message, int offset, int count) => count >= HeaderBytes + Limits.OffsetBytes && message[offset] <= Closed;

        /// <summary>What the last socket took may be lost or overtaken, so all that is unacknowledged goes again.</summary>
        public void Restart()
        {
            queue.Rewind(Carrier.Tunnel);
            RetryAt = Limits.Never;
            moved = true;
        }

        /// <summary>Brings the timers up to date, and says whether Next has a message.</summary>
        public bool IsDue(bool bytes, bool acks, long now)
        {
            if (queue.Taken(Carrier.Tunnel) > 0 && RetryAt == Limits.Never) RetryAt = now + Limits.TunnelRetryDelay;
            else if (now >= RetryAt)
            {
                RetryAt = Limits.Never;
                queue.Rewind(Carrier.Tunnel);
            }
            uint owed = unchecked(inbox.Next - acked);
            if (owed == 0 || !acks) AckAt = Limits.Never;
            else AckAt = owed >= Limits.PromptTunnelAckBytes ? now : Math.Min(AckAt, now + Limits.TunnelAckDelay);
            return bytes && Sendable > 0 || now >= AckAt || moved;
        }

        /// <summary>Writes the next message and gives its length, or 0.</summary>
        public int Next(bool bytes, bool acks, long now, byte[] to) => IsDue(bytes, acks, now) ? Write(bytes ? Sendable : 0, to) : 0;

        /// <summary>Writes the next of the last messages and gives its length, or 0 once all has been tunnelled.</summary>
        public int Farewell(byte[] to)
        {
            if (queue.Waiting(Carrier.Tunnel) == 0) return 0;
            int length = Write(Limits.MaxTunnelBytes, to);
            if (queue.Waiting(Carrier.Tunnel) == 0) to[0] = Closed;
            return length;
        }

        private int Sendable =>
            Math.Min(Math.Min(queue.Waiting(Carrier.Tunnel), Limits.TunnelWindowBytes - queue.Taken(Carrier.Tunnel)), Limits.MaxTunnelBytes);

        private int Write(int limit, byte[] to)
        {
            acked = inbox.Next;
            AckAt = Limits.Never;
            moved = false;
            to[0] = 0;
            Endian.PutBig(to, 1, acked);
            return HeaderBytes + queue.Take(Carrier.Tunnel, limit, to, HeaderBytes);
        }
    }
}
