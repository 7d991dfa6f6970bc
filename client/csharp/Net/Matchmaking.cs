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

        public static async Task<MatchRef> Queue(Client client, QueueTicket ticket, CancellationToken cancel)
        {
            Timing timing = client.User.Nodes.Timing;
            string id = "", code = "";
            TimeSpan heardAt = TimeSpan.Zero;
            try
            {
                for (int failures = 0; ;)
                {
                    cancel.ThrowIfCancellationRequested();
                    Json reply;
                    try
                    {
                        reply = await client.Ask("douki_queue", ticket.Encode(id), Judge.Repeatable, json => json, cancel);
                    }
                    catch (DoukiException e) when (Judge.Repeatable(e) != Failure.Final)
                    {
                        if (id == "" || timing.Elapsed - heardAt > Patience) throw e.As("disconnected");
                        await timing.BackOff(failures++, cancel);
                        continue;
                    }
                    if (!reply["match_id"].IsNull || reply["ticket"].IsNull) return client.RefIn(reply);
                    id = reply["ticket"].AsString();
                    heardAt = timing.Elapsed;
                    failures = 0;
                    if (reply["party_code"].AsString() != code) ticket.Invite(code = reply["party_code"].AsString());
                    ticket.OnWaiting?.Invoke(TimeSpan.FromSeconds(reply["waited_sec"].AsInt32()), reply["waiting"].AsInt32());
                }
            }
            catch (OperationCanceledException) when (id != "")
            {
                _ = Leave(client, id);
                throw;
            }
        }

        static async Task Leave(Client client, string id)
        {
            try
            {
                await client.Ask("douki_queue", "{\"ticket\":" + Json.Quote(id) + ",\"leave\":true}", Judge.Repeatable, json => json, CancellationToken.None);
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
