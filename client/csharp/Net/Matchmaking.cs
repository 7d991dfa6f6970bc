using System;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>The waits for a match: in the queue, and for the offer of a rematch.</summary>
    internal static class Matchmaking
    {
        /// <summary>A wait in the queue goes on for so long while no node answers.</summary>
        static readonly TimeSpan Patience = TimeSpan.FromMinutes(2), OfferInterval = TimeSpan.FromSeconds(1);

        /// <summary>How long a paused game stays unpaired. One that still runs after that, as in a hidden tab, can also join.</summary>
        static readonly TimeSpan PauseRest = TimeSpan.FromSeconds(5);

        public static Task<MatchRef> Queue(Client client, QueueTicket ticket, CancellationToken cancel) =>
            client.Life.Within(Patience, cancel, (patient, trying) => Wait(client, ticket, patient, trying),
                () => DoukiException.Disconnected("douki_queue: no node has answered for " + Patience.TotalSeconds + " s"));

        static async Task<MatchRef> Wait(Client client, QueueTicket ticket, CancellationToken cancel, TimeTrying trying)
        {
            Timing timing = client.User.Nodes.Timing;
            string id = "", code = "";
            bool rests = false;
            Action pausing = () =>
            {
                rests = id != "";
                client.Life.Wake();
                if (rests) _ = Tell(client, id, "pause");
            };
            client.Life.Pausing += pausing;
            try
            {
                for (int failures = 0; ;)
                {
                    cancel.ThrowIfCancellationRequested();
                    Json reply;
                    try
                    {
                        reply = await client.Life.Persist(cancel, async (attempt, again) =>
                        {
                            if (again)
                            {
                                trying.Renew();
                                failures = 0;
                            }
                            else if (failures > 0) await timing.BackOff(failures - 1, attempt);
                            if (rests && client.Life.Paused) await timing.Sleep(PauseRest, attempt);
                            rests = false;
                            return await client.Ask("douki_queue", ticket.Encode(id), Judge.Repeatable, json => json, attempt);
                        });
                    }
                    catch (DoukiException e) when (Judge.Repeatable(e) != Failure.Final)
                    {
                        if (id == "" && !client.Life.Paused) throw e.As("disconnected");
                        failures++;
                        continue;
                    }
                    if (!reply["match_id"].IsNull || reply["ticket"].IsNull) return client.RefIn(reply);
                    id = reply["ticket"].AsString();
                    trying.Renew();
                    failures = 0;
                    if (reply["party_code"].AsString() != code) ticket.Invite(code = reply["party_code"].AsString());
                    ticket.OnWaiting?.Invoke(TimeSpan.FromSeconds(reply["waited_sec"].AsInt32()), reply["waiting"].AsInt32());
                }
            }
            catch (OperationCanceledException) when (id != "")
            {
                _ = Tell(client, id, "leave");
                throw;
            }
            finally
            {
                client.Life.Pausing -= pausing;
            }
        }

        static async Task Tell(Client client, string id, string news)
        {
            try
            {
                await client.Ask("douki_queue", "{\"ticket\":" + Json.Quote(id) + ",\"" + news + "\":true}", Judge.Repeatable, json => json, CancellationToken.None);
            }
            catch (DoukiException)
            {
                // The ticket lapses.
            }
        }

        public static async Task<string> AwaitOffer(Client client, string key, CancellationToken cancel)
        {
            for (; ; await client.User.Nodes.Timing.Sleep(OfferInterval, cancel))
            {
                cancel.ThrowIfCancellationRequested();
                try
                {
                    string by = await client.Ask("douki_offer", Json.Object("key", key), Judge.Repeatable, json => json["offered_by"].AsString(), cancel);
                    if (by != "") return by;
                }
                catch (DoukiException e) when (Judge.Repeatable(e) != Failure.Final)
                {
                    // It is asked again.
                }
            }
        }
    }
}
