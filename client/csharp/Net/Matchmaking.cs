using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>One user's stay in the matchmaker's queue.</summary>
    internal sealed class Matchmaking
    {
        static readonly TimeSpan SilenceLimit = TimeSpan.FromSeconds(5), Step = TimeSpan.FromMilliseconds(50);

        readonly User user;
        readonly QueueTicket ticket;
        readonly bool guest;
        string partyId = "", matchId;
        /// <summary>The party's sessions, once this user is in it.</summary>
        HashSet<string> members;

        public Matchmaking(User user, QueueTicket ticket)
        {
            this.user = user;
            this.ticket = ticket;
            guest = !string.IsNullOrEmpty(ticket.PartyCode);
            if (!guest && ticket.PartySize > 1 && ticket.Invite == null) throw new ArgumentException("a party's leader needs Invite, to learn the code for the others");
            if (!guest) return;
            var parts = ticket.PartyCode.Trim().Split(new[] { '/' }, 2);
            partyId = parts[0];
            if (parts.Length < 2 || parts[1] != ticket.QueueName) throw new ArgumentException("the party's code is not one for \"" + ticket.QueueName + "\"");
        }

        public Task<MatchRef> Wait(CancellationToken cancel) => user.Authorized(token => user.Nodes.Try(address => WaitAt(address, token, cancel), Weigh), cancel);

        Failure Weigh(DoukiException e)
        {
            if (members != null) return Failure.Final; // A party lives on one node, and ends with its sockets.
            if (e.Code == "nakama") return guest ? Failure.NotHere : Failure.Final;
            return Judge.Socket(e);
        }

        async Task<MatchRef> WaitAt(string address, string token, CancellationToken cancel)
        {
            var inbox = new FrameQueue(Nodes.MaxMessageBytes);
            var closed = Timing.Promise<Exception>();
            using (var socket = await user.Nodes.Dial(address, token, (data, offset, count) => inbox.Add(0, data, offset, count), why => closed.TrySetResult(why), cancel))
            {
                Send(socket, FirstRequest());
                var silence = new Silence(SilenceLimit, Timing.Now);
                for (bool heard = false; ;)
                {
                    bool lost = closed.Task.IsCompleted || silence.Dead;
                    heard |= Drain(inbox, socket);
                    if (matchId != null) return new MatchRef(matchId);
                    if (lost) throw DoukiException.Disconnected("matchmaking: the link was lost");
                    if (silence.Due(Timing.Now))
                    {
                        silence.Check(heard, Timing.Now);
                        heard = false;
                        if (silence.Quiet) Send(socket, Envelope.Request(Envelope.Ping, to => { }));
                        user.KeepFresh();
                    }
                    await user.Nodes.Timing.Sleep(Step, cancel);
                    cancel.ThrowIfCancellationRequested();
                }
            }
        }

        bool Drain(FrameQueue inbox, ISocket socket)
        {
            bool any = false;
            int op;
            ArraySegment<byte> data;
            for (; matchId == null && inbox.Take(out op, out data); any = true)
            {
                Envelope envelope;
                if (!Envelope.Read(data.Array, data.Offset, data.Count, out envelope)) throw DoukiException.Malformed("matchmaking: an envelope cannot be read");
                Send(socket, Take(envelope));
            }
            return any;
        }

        static void Send(ISocket socket, Bytes request)
        {
            try
            {
                if (request != null) socket.Send(request.Array, 0, request.Length);
            }
            catch (Exception e)
            {
                throw DoukiException.Disconnected("matchmaking: the link was lost", e);
            }
        }

        Bytes FirstRequest()
        {
            if (guest) return Envelope.Request(Envelope.PartyJoin, to => Writer.String(to, Envelope.Tag(1), partyId));
            if (ticket.PartySize <= 1) return Envelope.Request(Envelope.MatchmakerAdd, to => ticket.Write(to, 1));
            return Envelope.Request(Envelope.PartyCreate, to =>
            {
                const int open = 1, maxSize = 2, hidden = 4;
                Writer.Bool(to, Envelope.NumberTag(open), true);
                Writer.Int32(to, Envelope.NumberTag(maxSize), ticket.PartySize);
                Writer.Bool(to, Envelope.NumberTag(hidden), true);
            });
        }

        /// <summary>Handles one envelope, and gives what to send next, if anything.</summary>
        Bytes Take(Envelope envelope)
        {
            switch (envelope.Kind)
            {
                case Envelope.Error: throw Refused(envelope.Text(2));
                case Envelope.MatchmakerMatched:
                    if (envelope.Text(2) == "")
                        throw Refused("the server made no Douki match, and its log says why: check the preset's name, the numbers of players, and that DOUKI_HOOKS has matchmaker");
                    matchId = envelope.Text(2);
                    break;
                case Envelope.Party:
                    if (partyId == "") // Nakama tells a leader twice.
                    {
                        partyId = envelope.Text(1);
                        ticket.Invite?.Invoke(partyId + "/" + ticket.QueueName);
                    }
                    return PartyChanged(envelope.All(5), new List<Envelope>());
                case Envelope.PartyPresenceEvent: return PartyChanged(envelope.All(2), envelope.All(3));
                case Envelope.PartyLeader:
                case Envelope.PartyClose:
                    if (guest) throw Refused("the party's leader has left");
                    break;
            }
            if (envelope.IsEviction) throw DoukiException.Refused(Envelope.Eviction(), Cause.Removed);
            return null;
        }

        /// <summary>The leader queues each time that the party becomes whole. Nakama drops its ticket when anyone leaves.</summary>
        Bytes PartyChanged(List<Envelope> joins, List<Envelope> leaves)
        {
            const int sessionId = 2;
            members = members ?? new HashSet<string>();
            foreach (var who in leaves) members.Remove(who.Text(sessionId));
            int before = members.Count;
            foreach (var who in joins) members.Add(who.Text(sessionId));
            if (guest || members.Count == before || members.Count < ticket.PartySize) return null;
            return Envelope.Request(Envelope.PartyMatchmakerAdd, to =>
            {
                Writer.String(to, Envelope.Tag(1), partyId);
                ticket.Write(to, 2);
            });
        }

        static DoukiException Refused(string why) => new DoukiException("nakama", "matchmaking: " + why);
    }
}
