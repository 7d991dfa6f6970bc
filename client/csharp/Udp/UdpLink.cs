using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using Douki.Wire;

namespace Douki.Udp
{
    /// <summary>
    /// A player's end of the link that docs/udp.md specifies. It begins in the tunnel, and moves to UDP whenever that proves to work.
    /// Any thread may call it. It seals and sends on threads of its own, so Send neither waits nor allocates.
    /// </summary>
    internal sealed class UdpLink : ILink
    {
        /// <summary>The op codes of tunnel messages on the Nakama socket.</summary>
        public const int ClientTunnelOp = 21, ServerTunnelOp = 122;

        // How long Dispose waits for a callback, which may itself be waiting for Dispose's caller.
        private const int PatienceMs = 1000;

        /// <summary>What to add to a join's metadata, to be sent a ticket.</summary>
        public static readonly IReadOnlyDictionary<string, string> Metadata =
            new Dictionary<string, string> { { "udp", "true" }, { "udp_ciphers", Seal.Cipher } };

        private readonly Action<int, byte[], int, int> tunnel, deliver;
        private readonly Port port; // Null if the tunnel is all that there is.
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly Bell sendBell = new Bell(), tunnelBell = new Bell();
        private readonly List<Thread> threads = new List<Thread>();

        // Delivering is taken before gate, and keeps the deliveries in order.
        private readonly object delivering = new object(), gate = new object();
        private readonly byte[] tunnelled = new byte[Tunnel.MaxMessageBytes];
        private byte[] delivered = new byte[0];
        private readonly Endpoint end;
        private long wakeAt; // When the sending thread will next look by itself.
        private string failure;
        private volatile bool disposed;

        /// <summary>
        /// Starts a link. Each callback is given an op code and a range of a buffer, which is valid only during the call, and is
        /// called from any thread, one call at a time. The tunnel sends match data on the Nakama socket, and must not call back.
        /// Deliver takes the server's messages in order, and may call Send and Dispose.
        /// </summary>
        /// <exception cref="ArgumentException">The ticket has no address, or its id or secret has the wrong length.</exception>
        public UdpLink(Ticket ticket, Action<int, byte[], int, int> tunnel, Action<int, byte[], int, int> deliver)
        {
            if (string.IsNullOrEmpty(ticket.Address)) throw new ArgumentException("the ticket has no address, so the server's UDP path is off");
            this.tunnel = tunnel;
            this.deliver = deliver;
            end = new Endpoint(ticket.Id.ToArray(), ticket.Secret.ToArray(), ticket.Cipher, (datagram, length) => port?.Send(datagram, length));
            if (end.HasCipher) port = Port.Open(ticket.Address);
            Add("Douki UDP sender", KeepSending);
            Add("Douki UDP tunnel", KeepTunnelling);
            if (port != null) Add("Douki UDP reader", KeepReading);
            foreach (Thread thread in threads) thread.Start();
        }

        /// <summary>Whether messages are travelling by UDP now.</summary>
        public bool OnUdp
        {
            get
            {
                lock (gate) return !disposed && end.OnUdp(Now);
            }
        }

        public bool IsOver
        {
            get
            {
                lock (gate) return end.PeerClosed;
            }
        }

        /// <summary>Why the link is of no more use: the server broke the protocol, or a callback threw. Otherwise null.</summary>
        public string Error
        {
            get
            {
                lock (gate) return failure ?? end.Error;
            }
        }

        private long Now => clock.ElapsedMilliseconds;

        /// <summary>
        /// Sends a copy of a message. It refuses, with no harm to the link, one of over 4,096 bytes, and any while the
        /// server is 1 MB behind or once the link has closed or failed.
        /// </summary>
        public bool Send(int op, byte[] buffer, int offset, int count)
        {
            lock (gate)
            {
                if (disposed || end.PeerClosed || Error != null || count > Limits.MaxSentMessageBytes) return false;
                if (!end.Out.Push(op, buffer, offset, count)) return false;
            }
            sendBell.Ring();
            return true;
        }

        /// <summary>Takes the payload of a tunnel message from the server, and delivers what that completes.</summary>
        public void FromSocket(byte[] buffer, int offset, int count)
        {
            lock (gate)
            {
                if (disposed) return;
                end.ReceiveTunnel(buffer, offset, count, Now);
            }
            sendBell.Ring();
            Drain();
        }

        public void Retunnel()
        {
            lock (gate)
                if (!disposed) end.Retunnel();
            sendBell.Ring();
        }

        public void Update() { }

        /// <summary>Tunnels what is unacknowledged, closes the UDP socket and ends the threads. Call it while the Nakama socket is open.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                if (disposed) return;
                disposed = true;
                end.Retunnel(); // What another socket took may be overtaken by the leave.
                end.Dispose();
            }
            port?.Dispose();
            sendBell.Ring();
            tunnelBell.Ring(); // That thread says the farewell, so a socket that is stuck cannot hold the caller.
            long until = Now + PatienceMs;
            foreach (Thread thread in threads)
            {
                if (thread != Thread.CurrentThread) thread.Join((int)Math.Max(0, until - Now));
            }
        }

        // An exception that escaped a thread would end the game.
        private void Add(string name, Action loop)
        {
            ThreadStart guarded = () =>
            {
                try
                {
                    loop();
                }
                catch (Exception e)
                {
                    lock (gate) failure = failure ?? e.Message;
                }
            };
            threads.Add(new Thread(guarded) { Name = name, IsBackground = true });
        }

        // Does what is due, with gate held, and gives the time at which more may be.
        private long Step(long now)
        {
            end.Transmit(now);
            if (end.TunnelDue(now)) tunnelBell.Ring();
            return end.Due(now);
        }

        private void KeepSending()
        {
            while (true)
            {
                long wait;
                lock (gate)
                {
                    if (disposed) return;
                    long now = Now;
                    wakeAt = Step(now);
                    wait = wakeAt - now;
                }
                sendBell.Wait((int)Math.Min(wait, int.MaxValue));
            }
        }

        private void KeepReading()
        {
            var buffer = new byte[Limits.MaxDatagramBytes + 1]; // The spare byte tells a datagram that is too long from one that just fits.
            while (true)
            {
                int length = port.Receive(buffer);
                lock (gate)
                {
                    if (disposed) return;
                    long now = Now;
                    if (!end.Receive(buffer, length, now)) continue;
                    if (Step(now) < wakeAt) sendBell.Ring();
                }
                Drain();
            }
        }

        private void KeepTunnelling()
        {
            while (true)
            {
                int length;
                lock (gate)
                {
                    length = disposed ? end.Farewell(tunnelled) : end.NextTunnel(Now, tunnelled);
                    if (disposed && length == 0) return;
                }
                if (length == 0) tunnelBell.Wait(Timeout.Infinite);
                else
                {
                    sendBell.Ring(); // It sets the timer for a retry.
                    tunnel(ClientTunnelOp, tunnelled, 0, length);
                }
            }
        }

        private void Drain()
        {
            lock (delivering)
            {
                while (true)
                {
                    int op, count;
                    lock (gate)
                    {
                        if (disposed || !end.In.Take(out op, ref delivered, out count)) return;
                    }
                    deliver(op, delivered, 0, count);
                }
            }
        }
    }
}
