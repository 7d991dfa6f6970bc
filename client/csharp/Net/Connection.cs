using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki.Udp;
using Douki.Wire;

namespace Douki
{
    /// <summary>One socket's stay in a match. The network's threads fill its inbox, and the game's thread empties it.</summary>
    internal sealed class Connection : IDisposable
    {
        /// <summary>In the inbox, these stand for an envelope that cannot be read, and for the text of an error from Nakama.</summary>
        public const int BadEnvelope = -1, NakamaError = -2;
        const int MatchNotFound = 4;
        /// <summary>A game that falls further behind loses the connection, and later picks up where it stopped.</summary>
        const int MaxInboxBytes = 8 << 20;
        // While another link carries the play, Nakama's socket can die unnoticed, and Nakama drops the player 10 to 25 s later.
        // So a socket is pinged after the first number of quiet checks, and replaced after the second.
        const int SocketPingChecks = 5, SocketDeadChecks = 8;
        static readonly Bytes SocketPing = Envelope.Request(Envelope.Ping, to => { });
        static readonly TimeSpan JoinTimeout = TimeSpan.FromSeconds(15);

        readonly Traffic traffic;
        readonly bool wantsUdp;
        readonly TaskCompletionSource<bool> greeted = Timing.Promise<bool>();
        readonly Bytes outgoing = new Bytes();
        readonly object gate = new object();
        ISocket socket;
        Ticket ticket;
        Nodes nodes;
        string address;
        volatile ILink link; // Null if every message takes Nakama's socket as it is.
        volatile DoukiSocket own;
        DoukiException failure;
        bool disposed;
        int heard, socketQuiet;

        public Connection(string matchId, bool wantsUdp, Traffic traffic)
        {
            MatchId = matchId;
            this.wantsUdp = wantsUdp;
            this.traffic = traffic;
        }

        public string MatchId { get; }

        public Welcome Welcome { get; private set; }

        public FrameQueue Inbox { get; } = new FrameQueue(MaxInboxBytes);

        /// <summary>The first reason to stop. Nothing joins the inbox after it.</summary>
        public DoukiException Failure => Volatile.Read(ref failure);

        public bool OnUdp => link != null && link.OnUdp;

        public bool OnDoukiSocket => own != null && own.IsOpen && !OnUdp;

        /// <summary>Whether a message has come since the last call.</summary>
        public bool TakeHeard() => Interlocked.Exchange(ref heard, 0) != 0;

        public async Task<Connection> Open(Nodes nodes, string address, string token, Dictionary<string, string> metadata, CancellationToken cancel)
        {
            this.nodes = nodes;
            this.address = address;
            socket = await nodes.Dial(address, token, Received, Closed, cancel);
            if (disposed)
            {
                socket.Dispose();
                throw DoukiException.Closed();
            }
            try
            {
                var join = Envelope.Request(Envelope.MatchJoin, to =>
                {
                    Writer.String(to, Envelope.Tag(1), MatchId);
                    Envelope.WriteMap(to, 3, metadata);
                });
                lock (outgoing) Write(join);
                await nodes.Timing.Within(JoinTimeout, cancel, Greeted);
                return this;
            }
            catch (Exception)
            {
                Dispose();
                throw;
            }
        }

        public bool Send(int op, Bytes data)
        {
            if (Failure != null) return false;
            if (link == null) return SendOnSocket(op, data.Array, 0, data.Length);
            if (!link.Send(op, data.Array, 0, data.Length)) return false;
            if (link.OnUdp) traffic.CountSent(data.Length);
            return true;
        }

        /// <summary>Does what the link has due, and fails if it has.</summary>
        public void UpdateLink()
        {
            own?.Update();
            link?.Update();
            string error = link?.Error;
            if (error != null) Fail(DoukiException.Disconnected("the link failed: " + error));
        }

        /// <summary>Is called at each check, and gives false once Nakama's socket has gone silent.</summary>
        public bool CheckSocket()
        {
            if (own != null && own.VouchesForNakama) Volatile.Write(ref socketQuiet, 0);
            int quiet = Interlocked.Increment(ref socketQuiet);
            if (quiet == SocketPingChecks)
                lock (outgoing) Write(SocketPing);
            return quiet < SocketDeadChecks;
        }

        public void Fail(DoukiException why)
        {
            Interlocked.CompareExchange(ref failure, why, null);
            greeted.TrySetResult(false);
        }

        /// <summary>It never waits, since a frame calls it.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                if (disposed) return;
                disposed = true;
            }
            Fail(DoukiException.Closed());
            own?.Dispose();
            if (link is UdpLink) Platform.Close(Close);
            else Close();
        }

        void Close()
        {
            link?.Dispose(); // Its last messages need the socket.
            try
            {
                socket?.Dispose();
            }
            catch (Exception)
            {
                // It may be the game's own, and nothing more can be done with it.
            }
        }

        async Task<bool> Greeted(CancellationToken cancel)
        {
            using (cancel.Register(() => greeted.TrySetCanceled()))
                if (!await greeted.Task) throw Failure;
            return true;
        }

        bool SendOnSocket(int op, byte[] data, int offset, int count)
        {
            lock (outgoing)
            {
                outgoing.Clear();
                Envelope.WriteMatchData(outgoing, MatchId, op, data, offset, count);
                return Write(outgoing);
            }
        }

        bool Write(Bytes envelope)
        {
            try
            {
                socket.Send(envelope.Array, 0, envelope.Length);
                traffic.CountSent(envelope.Length);
                return true;
            }
            catch (Exception e)
            {
                Closed(e);
                return false;
            }
        }

        void Closed(Exception why) => Fail(DoukiException.Disconnected("the socket closed" + (why == null ? "" : ": " + why.Message), why));

        void Received(byte[] data, int offset, int count)
        {
            if (Failure != null) return;
            traffic.CountReceived(count);
            Volatile.Write(ref socketQuiet, 0);
            Envelope envelope;
            if (!Envelope.Read(data, offset, count, out envelope))
            {
                if (greeted.Task.IsCompleted) Deliver(BadEnvelope, data, offset, 0);
                else Fail(DoukiException.Malformed("an envelope cannot be read"));
            }
            else if (!greeted.Task.IsCompleted) Greet(envelope);
            else if (envelope.Kind == Envelope.MatchData)
            {
                int op = envelope.Number(3);
                var payload = envelope.Data(4);
                if (op == Op.ServerTunnel && link != null) link.FromSocket(payload.Array, payload.Offset, payload.Count);
                else if (op >= 0) Deliver(op, payload.Array, payload.Offset, payload.Count);
            }
            else if (envelope.Kind == Envelope.Error)
            {
                var text = Encoding.UTF8.GetBytes(envelope.Text(2));
                Deliver(NakamaError, text, 0, text.Length);
            }
            else if (envelope.IsEviction)
            {
                var refusal = new Bytes();
                Envelope.Eviction().Encode(refusal);
                Deliver(Op.Refusal, refusal.Array, 0, refusal.Length);
            }
        }

        void Deliver(int op, byte[] data, int offset, int count)
        {
            if (Failure != null) return;
            Volatile.Write(ref heard, 1);
            if (!Inbox.Add(op, data, offset, count)) Fail(DoukiException.Disconnected("the game has stopped taking its events"));
        }

        /// <summary>Takes a message from before the join is complete. Nakama's own reply is not needed: it races with Welcome, which says more.</summary>
        void Greet(Envelope envelope)
        {
            if (envelope.Kind == Envelope.Error) Fail(JoinError(envelope.Number(1), envelope.Text(2)));
            if (envelope.IsEviction) Fail(DoukiException.Refused(Envelope.Eviction(), Cause.Removed));
            int op = envelope.Kind == Envelope.MatchData ? envelope.Number(3) : 0;
            if (op != Op.Welcome && op != Op.Ticket && op != Op.Refusal && op != Op.Travel) return;
            var message = Op.NewServerMessage(op);
            var payload = envelope.Data(4);
            if (!message.Decode(payload.Array, payload.Offset, payload.Count)) Fail(DoukiException.Malformed("the message of op code " + op + " cannot be read"));
            else if (op == Op.Refusal) Fail(DoukiException.Refused((Refusal)message, Cause.JoinRefused));
            else if (op == Op.Travel) Fail(DoukiException.Travelled((Travel)message));
            else if (op == Op.Welcome) Welcome = (Welcome)message;
            else ticket = (Ticket)message;
            if (Failure != null || Welcome == null || wantsUdp && ticket == null) return;
            if (ticket != null && (ticket.Address != "" || ticket.Sockets.Count > 0)) OpenLink();
            greeted.TrySetResult(true);
        }

        static DoukiException JoinError(int code, string reason)
        {
            if (code == MatchNotFound) return DoukiException.Gone();
            // Only these words tell Nakama's full queue of joins from a match's own refusal.
            if (reason == "Match is not currently accepting join requests") reason = "try_again: " + reason;
            return new DoukiException(reason.Split(' ')[0].TrimEnd(':'), "join refused: " + reason) { Cause = Cause.JoinRefused };
        }

        void OpenLink()
        {
            Action<int, byte[], int, int> tunnel = (op, data, offset, count) => SendOnSocket(op, data, offset, count);
            try
            {
                lock (gate)
                {
                    if (disposed) return;
                    var opened = ticket.Sockets.Count == 0 ? null : new DoukiSocket(nodes, address, ticket.Sockets, traffic, tunnel);
                    if (opened != null) tunnel = opened.Send;
                    link = ticket.Address == "" ? new TunnelLink(nodes.Timing, tunnel, DeliverFromLink) : (ILink)new UdpLink(ticket, tunnel, DeliverFromLink);
                    opened?.Start(link, link is UdpLink);
                    own = opened;
                }
            }
            catch (ArgumentException bad)
            {
                Fail(DoukiException.Malformed("the UDP ticket: " + bad.Message, bad));
            }
        }

        void DeliverFromLink(int op, byte[] data, int offset, int count)
        {
            if (OnUdp) traffic.CountReceived(count);
            if (op >= 0) Deliver(op, data, offset, count);
        }
    }
}
