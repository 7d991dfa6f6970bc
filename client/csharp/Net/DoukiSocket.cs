using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Douki.Udp;

namespace Douki
{
    /// <summary>
    /// Keeps Douki's own WebSocket open for a link's tunnel, whenever there is no UDP to do better. The game's thread calls Update,
    /// so a game that was itself suspended does not blame the network. Any thread may call the rest.
    /// </summary>
    internal sealed class DoukiSocket : IDisposable
    {
        public const int HangUpOp = 23;
        const int ClockBytes = 2;
        /// <summary>A socket is given up when it has brought nothing for so many checks since bytes were sent on it.</summary>
        const int StallChecks = 4;
        static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(500), UdpHeadStart = TimeSpan.FromSeconds(1);
        /// <summary>The pause after a round of attempts doubles from the first to the longest, until a socket lasts.</summary>
        static readonly TimeSpan FirstPause = TimeSpan.FromSeconds(1), LongestPause = TimeSpan.FromMinutes(1), SteadyAfter = TimeSpan.FromSeconds(10);

        readonly Nodes nodes;
        readonly List<string> urls = new List<string>();
        readonly Traffic traffic;
        readonly Action<int, byte[], int, int> nakama;
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly byte[] frame = new byte[ClockBytes + Tunnel.MaxMessageBytes];
        readonly object gate = new object(); // The link is never called with it held.
        ILink link;
        Attempt current; // Null between attempts.
        TimeSpan pause = FirstPause, dueAt;
        bool waited; // A socket is no longer the first thing tried.

        /// <summary>One socket, from when it begins to open.</summary>
        sealed class Attempt
        {
            public volatile ISocket Socket;
            public volatile bool Ended;
            public TimeSpan OpenedAt;
            /// <summary>0 while it owes nothing, and otherwise 1 more than the checks that it has owed for.</summary>
            public int Unanswered;
        }

        /// <summary>A place that is only a path is at the address of Nakama's socket, on which nakama sends match data.</summary>
        public DoukiSocket(Nodes nodes, string address, IEnumerable<string> places, Traffic traffic, Action<int, byte[], int, int> nakama)
        {
            this.nodes = nodes;
            this.traffic = traffic;
            this.nakama = nakama;
            foreach (string place in places) urls.Add(place.StartsWith("/", StringComparison.Ordinal) ? Nodes.SocketUrl(address, place) : place);
            // Play is as private as Nakama's socket, on every path.
            if (address.StartsWith("https:", StringComparison.Ordinal)) urls.RemoveAll(url => !url.StartsWith("wss:", StringComparison.Ordinal));
        }

        public bool IsOpen
        {
            get
            {
                lock (gate) return current?.Socket != null && !current.Ended;
            }
        }

        /// <summary>Whether it was opened along with Nakama's. While it lives, the network has not changed, so that one needs no pings.</summary>
        public bool VouchesForNakama => IsOpen && !waited;

        TimeSpan Now => nodes.Timing.Elapsed;

        public void Start(ILink served, bool hasUdp)
        {
            link = served;
            waited = hasUdp;
            if (hasUdp) dueAt = Now + UdpHeadStart;
            else Update();
        }

        /// <summary>Sends one of the link's tunnel messages, on whichever socket has the tunnel now.</summary>
        public void Send(int op, byte[] message, int offset, int count)
        {
            lock (gate)
            {
                if (IsOpen)
                {
                    Write(current, message, offset, count);
                    return;
                }
            }
            nakama(op, message, offset, count);
        }

        public void Update()
        {
            TimeSpan now = Now;
            bool onUdp = link.OnUdp;
            Attempt begun = null, ended = null;
            lock (gate)
            {
                if (closing.IsCancellationRequested) return;
                if (now >= dueAt)
                {
                    dueAt = now + (current == null && onUdp ? UdpHeadStart : CheckInterval);
                    if (current == null && !onUdp) current = begun = new Attempt();
                    else if (current?.Unanswered > 0 && current.Unanswered++ == StallChecks) current.Ended = true;
                }
                if (current != null && current.Ended)
                {
                    ended = current;
                    waited = true;
                    current = null;
                    if (ended.Socket != null && now - ended.OpenedAt >= SteadyAfter) pause = FirstPause;
                    dueAt = now + pause;
                    pause = Timing.Min(pause + pause, LongestPause);
                }
            }
            if (begun != null) Open(begun);
            if (ended?.Socket == null) return;
            Close(ended.Socket);
            if (!link.IsOver) nakama(HangUpOp, frame, 0, 0);
            link.Retunnel();
        }

        /// <summary>It comes before the link's, whose last words then take Nakama's socket.</summary>
        public void Dispose()
        {
            closing.Cancel();
            ISocket socket;
            lock (gate)
            {
                socket = current?.Socket;
                current = null;
            }
            Close(socket);
        }

        async void Open(Attempt attempt)
        {
            ISocket socket = null;
            for (int i = 0; socket == null && i < urls.Count && !closing.IsCancellationRequested; i++) socket = await TryOpen(attempt, urls[i]);
            bool wanted;
            lock (gate)
            {
                if (wanted = socket != null && current == attempt)
                {
                    attempt.OpenedAt = Now;
                    attempt.Unanswered = 1; // The server answers the first message, whatever it holds.
                    attempt.Socket = socket;
                }
            }
            if (wanted) link.Retunnel();
            else
            {
                attempt.Ended = true;
                Close(socket);
            }
        }

        async Task<ISocket> TryOpen(Attempt attempt, string url)
        {
            try
            {
                // One that closes before it is taken up is found out by its silence.
                return await nodes.Open(url, null, (data, offset, count) => Received(attempt, data, offset, count), _ => attempt.Ended |= attempt.Socket != null, closing.Token);
            }
            catch (Exception)
            {
                return null; // Whatever went wrong, Nakama's socket carries on.
            }
        }

        void Received(Attempt attempt, byte[] data, int offset, int count)
        {
            lock (gate) attempt.Unanswered = 0;
            traffic.CountReceived(count);
            link.FromSocket(data, offset, count);
        }

        void Write(Attempt attempt, byte[] message, int offset, int count)
        {
            long clock = (long)Now.TotalMilliseconds;
            frame[0] = unchecked((byte)(clock >> 8));
            frame[1] = unchecked((byte)clock);
            Buffer.BlockCopy(message, offset, frame, ClockBytes, count);
            if (count > Tunnel.HeaderBytes + Limits.OffsetBytes && attempt.Unanswered == 0) attempt.Unanswered = 1;
            try
            {
                attempt.Socket.Send(frame, 0, ClockBytes + count);
                traffic.CountSent(ClockBytes + count);
            }
            catch (Exception)
            {
                attempt.Ended = true;
            }
        }

        static void Close(ISocket socket)
        {
            try
            {
                socket?.Dispose();
            }
            catch (Exception)
            {
                // It may be the game's own, and nothing more can be done with it.
            }
        }
    }
}
