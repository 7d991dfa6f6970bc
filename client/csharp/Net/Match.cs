using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// One user's presence in a match, which hides a lost connection. Use it from one thread at a time, and dispose of it when done.
    /// Call <see cref="Update"/> or <see cref="Poll"/> every frame, or let a runner do so: pings, repeats and reconnects start there.
    /// </summary>
    public sealed partial class Match : ISession, IRecap, IDisposable
    {
        /// <summary>So many connections in a row may end on a malformed message; then the match closes.</summary>
        const int MaxMalformedStays = 5;

        readonly Client client;
        readonly JoinOptions options;
        readonly Stream stream;
        readonly Queue<object> events = new Queue<object>();
        readonly CancellationTokenSource lifetime = new CancellationTokenSource();
        // While the match is open, exactly one of these three is set.
        Connection connection;
        Task<Connection> reconnecting;
        Task<Recording> replay;
        Route route;
        Silence silence;
        bool travelling;
        int malformedStays;

        Match(Client client, JoinOptions options)
        {
            this.client = client;
            this.options = options;
            options.CommandToken = commands.Token;
            stream = new Stream(options.FromTurn, Emit, Acknowledge);
            merger = new Merger((op, data) => connection?.Send(op, data));
            write = message => Write(message);
        }

        /// <inheritdoc/>
        public Welcome Welcome { get; private set; }

        /// <summary>The state of the connection, which may be ahead of the events taken so far.</summary>
        public ConnectionState State =>
            connection != null ? ConnectionState.Connected : reconnecting != null || replay != null ? ConnectionState.Reconnecting : ConnectionState.Closed;

        /// <summary>Why the match closed. It is null until then, and after an End whose draws were fair.</summary>
        public DoukiException Error { get; private set; }

        /// <summary>The bytes sent and received so far.</summary>
        public Traffic Traffic { get; } = new Traffic();

        /// <summary>Whether messages are travelling by Douki's own WebSocket now.</summary>
        public bool OnDoukiSocket => connection != null && connection.OnDoukiSocket;

        /// <summary>Whether messages are travelling by UDP now.</summary>
        public bool OnUdp => connection != null && connection.OnUdp;

        internal static async Task<Match> Join(Client client, MatchRef where, JoinOptions options, CancellationToken cancel)
        {
            var match = new Match(client, options.Settled());
            match.Adopt(await new Route(client, match.options, match.Traffic, where, null, match.options.FromTurn).Join(cancel));
            client.Life.Add(match);
            return match;
        }

        /// <summary>Copies the entities in sight, in order of id. It allocates, so draw from the World events.</summary>
        public List<Entity> View() => stream.View.List();

        object[] IRecap.Recap() => stream.View.Recap();

        /// <inheritdoc/>
        public object Poll()
        {
            if (connection != null) DoChores(Timing.Now);
            do commands.Complete();
            while (events.Count == 0 && Advance());
            return events.Count > 0 ? events.Dequeue() : null;
        }

        /// <summary>Cuts the connection as a failing network would, so that a game can test what follows.</summary>
        public void Drop() => connection?.Fail(DoukiException.Disconnected("dropped on purpose"));

        /// <summary>Leaves the match without waiting: its sockets and threads end soon after. The one event that follows is a Status that is Closed.</summary>
        public void Dispose()
        {
            if (State != ConnectionState.Closed)
            {
                events.Clear();
                Finish(DoukiException.Closed());
            }
            commands.Complete();
        }

        void Emit(object e)
        {
            if (!TakeReply(e) && pending.Observe(e)) events.Enqueue(e);
        }

        /// <summary>Takes one step that may give events, or gives false if there is none to take.</summary>
        bool Advance()
        {
            if (connection != null) return Receive();
            if (reconnecting != null) return FollowRoute();
            if (replay == null || !replay.IsCompleted) return false;
            FinishFromReplay();
            return true;
        }

        bool Receive()
        {
            if (handover != null && handover.Next.IsCompleted) connection.Fail(DoukiException.Disconnected("the network has changed"));
            var failure = connection.Failure; // Read first, since the server's last words come before it.
            int op;
            ArraySegment<byte> data;
            if (connection.Inbox.Take(out op, out data)) failure = Deliver(op, data);
            else if (failure == null) return false;
            if (failure != null) Lose(failure);
            return true;
        }

        DoukiException Deliver(int op, ArraySegment<byte> data)
        {
            if (op == Op.Pong) silence.Answered();
            if (op == Connection.BadEnvelope) Emit(new Fault { Error = DoukiException.Malformed("an envelope cannot be read") });
            else if (op == Connection.NakamaError) Emit(new Fault { Error = new DoukiException("nakama", "nakama: " + Encoding.UTF8.GetString(data.Array, data.Offset, data.Count)) });
            else if (op == Op.ServerProbe) Echo(data);
            else return stream.Receive(op, data.Array, data.Offset, data.Count);
            return null;
        }

        void Echo(ArraySegment<byte> data)
        {
            if (probe.Decode(data.Array, data.Offset, data.Count)) write(probe);
        }

        void Adopt(Connection opened)
        {
            connection = opened;
            Welcome = opened.Welcome;
            silence = new Silence(options.Silence, Elapsed);
            stream.Welcomed(Welcome);
            uint undone = commands.Welcomed(Welcome, DateTime.UtcNow);
            if (undone > 0) Emit(new Undone { Count = undone });
            pending.Receipts.Restart(Welcome.EventsHeard ?? 0, Emit);
            pending.Reconnected(write);
            SendCommands();
        }

        void Lose(DoukiException why)
        {
            malformedStays = why.Code == "malformed" ? malformedStays + 1 : 0;
            travelling = why.Travel != null;
            if (options.NoReconnect && !travelling || malformedStays == MaxMalformedStays || !WorthReconnecting(why))
            {
                Finish(why);
                return;
            }
            route = NewRoute();
            Disconnect();
            if (travelling) GiveUpHandover();
            else if (handover?.Next.Status != TaskStatus.RanToCompletion) Emit(new Status { State = ConnectionState.Reconnecting, Error = why });
            reconnecting = route.Reconnect(why, lifetime.Token, handover?.Next);
        }

        Route NewRoute() => new Route(client, options, Traffic, new MatchRef(connection.MatchId, Welcome.Key), Welcome, stream.NextTurn);

        bool WorthReconnecting(DoukiException why)
        {
            // One who stalled a lobby by never getting ready would only stall it again.
            if (why.Cause == Cause.Removed) return why.Code == "lagging" || why.Code == "try_again" || why.Code == "stalled" && stream.Started;
            return why.Cause != Cause.Over && why.Code != "unfair_draw";
        }

        bool FollowRoute()
        {
            bool done = reconnecting.IsCompleted; // Read first, since each Travel comes before it.
            var to = route.TakeTravel();
            if (to != null) stream.Depart(to);
            if (to != null || !done) return to != null;
            var search = reconnecting;
            var error = ErrorOf(search);
            reconnecting = null;
            handover = null;
            if (error == null)
            {
                Adopt(search.Result);
                if (!travelling) Emit(new Status { State = ConnectionState.Connected });
            }
            else if (error.Code == "ended" && stream.Welcome != null) replay = client.Recording(Welcome.Key, null, "turns", lifetime.Token);
            else Finish(error);
            return true;
        }

        /// <summary>Gives the game the turns and the End that went out while it was away.</summary>
        void FinishFromReplay()
        {
            var error = ErrorOf(replay) ?? stream.Accept(Op.Start, replay.Result.Start);
            for (int i = 0; error == null && i < replay.Result.Turns.Count; i++) error = stream.Turn(replay.Result.Turns[i]);
            Finish(error == null
                ? stream.Accept(Op.End, replay.Result.End)
                : new DoukiException("ended", "the match has ended, and its replay cannot be had: " + error.Message, error));
        }

        static DoukiException ErrorOf(Task done)
        {
            if (done.Status == TaskStatus.RanToCompletion) return null;
            var cause = done.Exception?.InnerException;
            return cause as DoukiException ?? DoukiException.Disconnected(cause?.Message ?? "the search was cancelled", cause);
        }

        void Disconnect()
        {
            connection?.Dispose();
            connection = null;
            merger.Flush(); // Into nothing: the next connection may be to another zone, and pending has what it needs.
            upload = null;
        }

        void Finish(DoukiException why)
        {
            Disconnect();
            commands.Bar("the match is closed");
            client.Life.Remove(this);
            lifetime.Cancel();
            GiveUpHandover();
            if (why.Cause != Cause.Over && why.Code != "closed") pending.Receipts.Restart(0, Emit);
            if (reconnecting != null)
            {
                route.Latest?.Dispose();
                Discard(reconnecting);
            }
            reconnecting = null;
            replay = null;
            Error = why.Cause == Cause.Over ? null : why;
            events.Enqueue(new Status { State = ConnectionState.Closed, Error = Error });
        }

        /// <summary>A search may succeed just as it is cancelled.</summary>
        static async void Discard(Task<Connection> search)
        {
            try
            {
                (await search).Dispose();
            }
            catch (Exception)
            {
                // It opened nothing.
            }
        }
    }
}
