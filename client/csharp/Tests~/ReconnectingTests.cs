using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Douki;
using Douki.Wire;

/// <summary>Plays the cases for reconnecting that every client must agree with. docs/clients.md has their format.</summary>
public static class ReconnectingTests
{
    public static void EveryCaseHasItsOutcome()
    {
        var file = Json.Parse(File.ReadAllText(Assert.RepositoryFile("client/transcripts/reconnecting.json")));
        Assert.True(file["cases"].Items.Count > 0, "there are cases");
        foreach (var c in file["cases"].Items)
        {
            try
            {
                Play(c, file["answers"]);
            }
            catch (Exception failure)
            {
                throw new Exception(c["name"].AsString(), failure);
            }
        }
    }

    static void Play(Json c, Json answers)
    {
        var hosts = c["nodes"].Items.Select((node, i) => "node" + (i + 1) + ".invalid").ToList();
        bool offline = false;
        Func<string, string, string> answer = (url, route) =>
        {
            if (offline) return "silent";
            var script = c["nodes"].Items[hosts.IndexOf(new Uri(url).Host)][route].Items;
            string next = script.Count == 0 ? "not_found" : script[0].AsString();
            if (script.Count > 1) script.RemoveAt(0);
            return next;
        };
        using (var nakama = new FakeNakama(hosts.Select(host => host + ":7350").ToArray()))
        {
            nakama.Greet = link => Act(c, link, nakama.Links.Count() == 1 && !c["before"].IsNull ? c["before"].AsString() : "welcome");
            var match = nakama.Finish(nakama.Client.Join(new MatchRef("first"), new JoinOptions { Spectator = c["spectator"].AsBool() }));
            nakama.Greet = link => Act(c, link, answer(link.Url, link.MatchId));
            nakama.Answer = url =>
            {
                var reply = answers[answer(url, new Uri(url).Segments.Last())];
                if (reply.IsNull) throw new IOException("the connection broke");
                return FakeNakama.Reply(reply["status"].AsInt32(), reply["body"].AsString());
            };

            var began = nakama.Now;
            string want = c["events"].AsString();
            var events = new List<string>();
            Func<bool> isOver = () =>
            {
                for (object e = match.Poll(); e != null; e = match.Poll())
                {
                    var status = e as Status;
                    if (e is Turn || e is End) events.Add(e.GetType().Name);
                    if (status != null) events.Add(status.State + (status.State == ConnectionState.Closed && status.Error != null ? ":" + status.Error.Code : ""));
                }
                return events.Count >= want.Split(' ').Length || match.State == ConnectionState.Closed;
            };
            var first = nakama.Last;
            foreach (string step in c["loss"].AsString().Split(',').Select(step => step.Trim()))
            {
                var end = step.StartsWith("wait ") ? nakama.Now + TimeSpan.FromSeconds(int.Parse(step.Split(' ')[1])) : TimeSpan.Zero;
                if (step == "offline" || step == "online") offline = step == "offline";
                else if (step == "pause" || step == "resume") nakama.Client.SetPaused(step == "pause");
                else if (step == "network") nakama.Client.NetworkChanged();
                else if (end > TimeSpan.Zero) nakama.Until(() => isOver() || nakama.Now >= end);
                else Act(c, first, step);
            }
            nakama.Until(isOver);
            Assert.Equal(want, string.Join(" ", events).ToLowerInvariant());
            if (!c["joined"].IsNull) Assert.Equal(c["joined"].AsString(), new Uri(nakama.Last.Url).Host.Split('.')[0] + " " + nakama.Last.MatchId);
            double took = (nakama.Now - began).TotalSeconds;
            var seconds = c["seconds"].Items;
            Assert.True(seconds.Count == 0 || took >= seconds[0].AsDouble() && took <= seconds[1].AsDouble(), "it is on time, after " + took + " s");
            match.Dispose();
            Assert.True(nakama.Links.All(link => link.Disposed), "every socket is closed");
        }
    }

    static void Act(Json c, FakeNakama.Link link, string steps)
    {
        foreach (var words in steps.Split(',').Select(step => step.Trim().Split(' ')))
        {
            switch (words[0])
            {
                case "welcome":
                    string label = "{\"douki\":1,\"tick_rate\":10,\"durable\":" + (c["durable"].AsBool() ? "true}" : "false}");
                    link.Give(Op.Welcome, new Welcome { Key = "key", Slot = c["spectator"].AsBool() ? 0u : 1u, Label = label });
                    if (!c["lobby"].AsBool()) link.Give(Op.Start, new Start { Seed = 7 });
                    break;
                case "not_found": link.Refuse(4, "Match not found"); break;
                case "reject": link.Refuse(5, words[1] + ": no"); break;
                case "busy": link.Refuse(5, "Match is not currently accepting join requests"); break;
                case "refusal": link.Give(Op.Refusal, new Refusal { Code = words[1] }); break;
                case "shutdown": link.Give(Op.End, new End { Reason = "shutdown" }); break;
                case "bad_world": link.Give(FakeNakama.Wrap(Op.World, new byte[] { 0xff })); break;
                case "eviction":
                    link.Give(Envelope.Request(Envelope.Notifications, to =>
                    {
                        int start = Writer.Begin(to, Envelope.Tag(1));
                        Writer.Int32(to, Envelope.NumberTag(4), -7);
                        Writer.End(to, start);
                    }).ToArray());
                    break;
                case "turn":
                    var turns = new Turns();
                    turns.Items.Add().Number = 1;
                    link.Give(Op.Turns, turns);
                    break;
                case "hang": break;
                case "close":
                case "silent": link.Closed(null); break;
                default: throw new Exception("unknown step " + words[0]);
            }
        }
    }
}
