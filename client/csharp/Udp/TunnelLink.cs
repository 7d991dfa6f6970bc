using System;

namespace Douki.Udp
{
    /// <summary>The link of a player who has no UDP, so that all is tunnelled. It has no thread or timer, and Send does not allocate.</summary>
    internal sealed class TunnelLink : ILink
    {
        private readonly Action<int, byte[], int, int> write, deliver;
        private readonly Timing timing;
        private readonly object gate = new object();
        private readonly SendQueue queue = new SendQueue();
        private readonly Inbox inbox = new Inbox();
        private readonly Tunnel tunnel;
        private readonly byte[] message = new byte[Tunnel.MaxMessageBytes];
        private byte[] delivered = new byte[0];
        private string error;
        private volatile bool over;

        /// <summary>The callbacks are those of a UdpLink, but neither may wait or call back.</summary>
        public TunnelLink(Timing timing, Action<int, byte[], int, int> write, Action<int, byte[], int, int> deliver)
        {
            this.timing = timing;
            this.write = write;
            this.deliver = deliver;
            tunnel = new Tunnel(queue, inbox);
        }

        public bool OnUdp => false;

        public bool IsOver => over;

        public string Error
        {
            get
            {
                lock (gate) return error ?? inbox.Error;
            }
        }

        public bool Send(int op, byte[] buffer, int offset, int count)
        {
            lock (gate)
                if (over || Error != null || count > Limits.MaxSentMessageBytes || !queue.Push(op, buffer, offset, count)) return false;
            Update();
            return true;
        }

        public void FromSocket(byte[] buffer, int offset, int count)
        {
            lock (gate)
            {
                if (over || Error != null) return;
                if (!Tunnel.IsWellFormed(buffer, offset, count))
                {
                    error = Tunnel.Malformed;
                    return;
                }
                if (queue.Acknowledge(Endian.Big(buffer, offset + 1))) tunnel.RetryAt = Limits.Never;
                inbox.Accept(buffer, offset + Tunnel.HeaderBytes, count - Tunnel.HeaderBytes);
                over = buffer[offset] == Tunnel.Closed;
                int op, length;
                while (inbox.Take(out op, ref delivered, out length)) deliver(op, delivered, 0, length);
            }
            Update();
        }

        public void Retunnel()
        {
            lock (gate) tunnel.Restart();
            Update();
        }

        public void Update()
        {
            long now = (long)timing.Elapsed.TotalMilliseconds;
            lock (gate)
                for (int length; !over && (length = tunnel.Next(true, true, now, message)) > 0;) write(UdpLink.ClientTunnelOp, message, 0, length);
        }

        public void Dispose()
        {
            lock (gate)
            {
                if (over) return;
                over = true;
                tunnel.Restart();
                for (int length; (length = tunnel.Farewell(message)) > 0;) write(UdpLink.ClientTunnelOp, message, 0, length);
            }
        }
    }
}
