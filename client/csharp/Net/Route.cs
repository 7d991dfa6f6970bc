using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>One search for a way into a match, or into the zone that it sends the player to, by docs/clients.md.</summary>
    internal sealed class Route
    {
        /// <summary>How long a match must be missing, while some node is silent, to be believed gone. Players resume well within it.</summary>
        static readonly TimeSpan MissingPatience = TimeSpan.FromSeconds(15);
        static readonly string[] FinalRefusals = { "match_full", "already_started", "not_invited", "bad_metadata", "removed", "not_admitted" };

        readonly Client client;
        readonly User user;
        readonly JoinOptions options;
        readonly Traffic traffic;
        readonly Welcome welcome;
        readonly Queue<Travel> travels = new Queue<Travel>();
        MatchRef known;
        uint nextTurn;
        DoukiException cause;

        /// <summary>The welcome is the last connection's, or null for a first join.</summary>
        public Route(Client client, JoinOptions options, Traffic traffic, MatchRef known, Welcome welcome, uint nextTurn)
        {
            this.client = client;
            user = client.User;
            this.options = options;
            this.traffic = traffic;
            this.known = known;
            this.welcome = welcome;
            this.nextTurn = nextTurn;
        }

        /// <summary>The next zone that the player was sent on to, or null. The game's thread tells its stream of each.</summary>
        public Travel TakeTravel()
        {
            lock (travels) return travels.Count > 0 ? travels.Dequeue() : null;
        }

        public async Task<Connection> Join(CancellationToken cancel)
        {
            DoukiException first;
            try
            {
                return await ConnectAwake(cancel);
            }
            catch (DoukiException e)
            {
                if (e.Travel == null && e.Code != "try_again") throw;
                first = e;
            }
            return await Reconnect(first, cancel);
        }

        /// <summary>Makes one attempt, which begins again if the game resumes or has a new network meanwhile.</summary>
        public Task<Connection> ConnectAwake(CancellationToken cancel) => client.Life.Persist(cancel, (attempt, again) => Connect(known.Id, attempt));

        /// <summary>Waits first for a handover, if one has begun.</summary>
        public async Task<Connection> Reconnect(DoukiException why, CancellationToken cancel, Task<Connection> handover = null)
        {
            cause = why;
            try
            {
                if (handover != null) return await handover;
            }
            catch (DoukiException)
            {
                // The search finds out why.
            }
            return await client.Life.Within(options.ReconnectFor, cancel, KeepTrying,
                () => DoukiException.Disconnected("not connected after trying for " + options.ReconnectFor.TotalSeconds + " s: " + cause.Message, cause));
        }

        async Task<Connection> KeepTrying(CancellationToken cancel, TimeTrying trying)
        {
            // A match that was shut down has not ended, but its database may be away.
            var patience = cause.Cause == Cause.Shutdown ? options.ReconnectFor : Timing.Min(MissingPatience, new TimeSpan(options.ReconnectFor.Ticks / 2));
            // A stopping node can leave a join unanswered until it exits.
            if (cause.Cause == Cause.Shutdown && welcome != null && welcome.Slot != 0) known = new MatchRef("", known.Key);
            var missingSince = TimeSpan.Zero;
            bool travelled = false;
            bool atOnce = cause.Cause == Cause.Shutdown; // The server spaces its matches out, and each waits for its last player.
            for (int pauses = 0; ; atOnce = false)
            {
                if (cause.Travel != null)
                {
                    Depart(cause.Travel);
                    atOnce = !travelled;
                    travelled = true;
                }
                try
                {
                    return await client.Life.Persist(cancel, async (attempt, again) =>
                    {
                        if (again)
                        {
                            trying.Renew();
                            missingSince = TimeSpan.Zero;
                            pauses = 0;
                        }
                        else if (!atOnce) await user.Nodes.Timing.BackOff(pauses++, attempt);
                        return await Rejoin(attempt);
                    });
                }
                catch (DoukiException e)
                {
                    bool missing = e.Cause == Cause.Unheard;
                    if (!missing) missingSince = trying.Spent;
                    bool waitsForSeat = travelled && e.Code == "match_full"; // The character can be nowhere else.
                    if (e.Code == "ended" || !waitsForSeat && Hopeless(e) && (!missing || trying.Spent - missingSince >= patience)) throw;
                    cause = e;
                }
            }
        }

        void Depart(Travel to)
        {
            lock (travels) travels.Enqueue(to);
            known = new MatchRef("", to.Key);
            if (welcome != null) nextTurn = 1;
        }

        static bool Hopeless(DoukiException e) =>
            e.Cause == Cause.JoinRefused && Array.IndexOf(FinalRefusals, e.Code) >= 0
            || e.Cause == Cause.Removed || e.Code == "gone" || Judge.CodeOf(e) == Judge.Unauthenticated;

        /// <summary>Tries the id that it knows, and then asks where the match is now.</summary>
        async Task<Connection> Rejoin(CancellationToken cancel)
        {
            var error = DoukiException.Gone();
            try
            {
                if (known.Id != "") return await Connect(known.Id, cancel);
            }
            catch (DoukiException e)
            {
                if (e.Cause == Cause.Removed || e.Travel != null || Judge.Socket(e) == Failure.Silent) throw;
                error = e;
            }
            bool missing = error.Code == "gone";
            MatchRef found;
            try
            {
                found = await LookUp(cancel);
            }
            catch (DoukiException e)
            {
                if (error.Cause == Cause.Unheard && e.Code == "gone") throw error;
                if (missing || e.Code == "ended") throw;
                throw error;
            }
            if (found.Id == known.Id && !missing) throw error;
            known = new MatchRef(found.Id, known.Key);
            try
            {
                return await Connect(found.Id, cancel);
            }
            catch (DoukiException e)
            {
                if (e.Code == "gone") throw DoukiException.Disconnected("the match is on a node that cannot be reached");
                throw;
            }
        }

        /// <summary>Finds the match's current id. A spectator may not resume a match, so it asks for one that the players have resumed.</summary>
        async Task<MatchRef> LookUp(CancellationToken cancel)
        {
            if (welcome == null || welcome.Slot != 0) return await client.Resume(known.Key, cancel);
            if (!IsDurable(welcome.Label)) throw DoukiException.Gone();
            try
            {
                return await client.Watchable(known.Key, cancel);
            }
            catch (DoukiException)
            {
                throw DoukiException.Missing();
            }
        }

        static bool IsDurable(string label)
        {
            try
            {
                return MatchConfig.Parse(label).Durable;
            }
            catch (DoukiException)
            {
                return false;
            }
        }

        /// <summary>The last connection that was begun. The game may run no more frames in which a cancelled search could close it.</summary>
        public Connection Latest { get; private set; }

        /// <summary>Joins on whichever node runs the match.</summary>
        Task<Connection> Connect(string matchId, CancellationToken cancel) => user.Authorized(
            token => user.Nodes.TryHome(matchId, address => (Latest = new Connection(matchId, options.Udp, traffic)).Open(user.Nodes, address, token, options.Metadata(nextTurn), cancel)),
            cancel);
    }
}
