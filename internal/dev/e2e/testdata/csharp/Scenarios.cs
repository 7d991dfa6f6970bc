using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>Plays the scenario that the first argument names, on the nodes that the others do.</summary>
public static class Scenarios
{
    static string[] urls;

    public static void Main(string[] args)
    {
        urls = args.Skip(1).ToArray();
        typeof(Scenarios).GetMethod(args[0]).Invoke(null, null);
    }

    static string Fresh() => Guid.NewGuid().ToString("N");

    static Client NewUser(params string[] nodes) => Client.Authenticate(new Server(nodes.Length > 0 ? nodes : urls), Fresh()).Done();

    static string Config(string text) => text.Replace('\'', '"');

    static void Report(Match match)
    {
        var result = new Result();
        result.Data.Set("won");
        Assert.True(match.Send(result));
    }

    public static void Rejoining()
    {
        string phone = Fresh();
        Func<int, Client> launch = node => Client.Authenticate(new Server(urls[node]), phone).Done();
        Client before = launch(0), fan = NewUser(urls[1]);
        Assert.Equal(null, before.Rejoin().Done());
        var made = before.Create(Config("{'preset': 'rts', 'min_players': 1, 'max_spectators': 2, 'tags': {'map': 'île'}}")).Done();
        using (var killed = before.Join(made).Done()) killed.Next<Start>();

        string token = launch(1).Token().Done();
        var after = Client.FromToken(new Server(urls[1]), token);
        using (var match = after.Rejoin().Done())
        {
            Assert.True(match.Welcome.Key == made.Key && match.Welcome.Slot == 1, "the same seat");
            Seat.Until("the match is listed", () =>
            {
                Thread.Sleep(200);
                return fan.PublicMatches("rts").Done().Any(m => m.Key == made.Key && m.Players == 1 && m.Tags["map"] == "île");
            });
            var options = new JoinOptions();
            using (var watched = fan.Watch(made.Key, options).Done())
                Assert.True(watched.Next<Start>() != null && watched.Welcome.Slot == 0 && !options.Spectator, "a spectator");
            Assert.Equal("gone", fan.Watch(Fresh()).Fails().Code);

            Assert.Throws<ArgumentException>(() => after.SetSession(fan.Token().Done()));
            Assert.Throws<ArgumentException>(() => after.SetSession("nonsense"));
            after.SetSession(token.Substring(0, token.LastIndexOf('.')) + ".AAAA");
            Assert.Equal(401, after.PublicMatches().Fails().HttpStatus);
            after.SetSession(launch(1).Token().Done());
            after.PublicMatches().Done();
            match.Drop();
            match.Next<Status>(status => status.State == ConnectionState.Connected);
        }
    }

    /// <summary>Plays through a proxy that cuts Douki's socket now and then. Every op comes back once, and in order.</summary>
    public static void CutSockets()
    {
        var user = NewUser();
        var created = user.Create(Config("{'tick_rate': 30, 'world': null, 'lockstep': {'late_turns': 600, 'kick_turns': 600}}")).Done();
        using (var match = user.Join(created, new JoinOptions { NoReconnect = true }).Done())
        {
            List<string> sent = new List<string>(), echoed = new List<string>();
            for (int moves = 0; moves < 3 || echoed.Count < sent.Count;)
            {
                var turn = match.Next<Turn>();
                echoed.AddRange(turn.Inputs.SelectMany(given => given.Ops).Select(op => op.Text()));
                if (match.OnDoukiSocket == (moves % 2 == 0)) moves++;
                if (moves >= 3) continue;
                var input = new Input { Turn = turn.Number + 2 };
                sent.Add("op " + turn.Number);
                input.Ops.Add().Set(sent.Last());
                Assert.True(match.Send(input));
            }
            Assert.Equal(string.Join(",", sent), string.Join(",", echoed));
        }
    }

    public static void ReplayFiles()
    {
        var user = NewUser();
        var made = user.Create(Config("{'lockstep': {'mode': 'optimistic'}, 'min_players': 1, 'max_players': 1, 'world': {'record': true}}")).Done();
        using (var match = user.Join(made).Done())
        {
            match.Next<World>();
            Report(match);
            match.Next<End>();
        }
        Recording fetched = user.Recording(made.Key).Done(), read = ReplayFile.Read(ReplayFile.Write(fetched));
        Assert.True(read.Frames.Count > 0 && read.Label == fetched.Label && read.End.Result.Text() == "won", "the file has the recording");
        Assert.True(read.Frames.SelectMany(f => f.Encode()).SequenceEqual(fetched.Frames.SelectMany(f => f.Encode())), "the same frames");
        read.Frames.Add(read.Frames[0]);
        Assert.Throws<ArgumentException>(() => ReplayFile.Write(read));
    }

    public static void Calls()
    {
        var user = NewUser();
        string config = Config("{'preset': 'mmo', 'tags': {'t': '" + Fresh() + " é'}}");
        var found = user.Find(config).Done();
        Assert.Equal(found.Id, NewUser().Find(config).Done().Id, "the match found twice");
        using (var match = user.Join(found).Done())
        {
            var settings = MatchConfig.Parse(match.Welcome.Label);
            Assert.Equal(found.Key, settings.Key);
            Assert.True(settings.Tags["t"].EndsWith(" é") && settings.Lockstep == null && settings.World.Authority == "server", match.Welcome.Label);
            Assert.Equal(found.Id, user.Resume(found.Key).Done().Id);
            using (user.Join(found).Done()) Assert.Equal("replaced", match.Next<Status>().Error.Code);
        }
        Assert.True(user.Rpc("douki_create", "{}").Done().Contains("match_id"));

        var refused = user.Create(Config("{'tick_rate': 0}")).Fails();
        Assert.True(refused.Code == "http" && refused.HttpStatus == 400 && refused.GrpcCode == 3 && refused.Message.Contains("tick_rate"), refused.Message);
        Assert.Equal(404, user.Rpc("no_such_rpc").Fails().HttpStatus);
        Assert.Equal("gone", user.Resume(Fresh()).Fails().Code);
        Assert.Equal("gone", user.Join(new MatchRef(Guid.NewGuid() + found.Id.Substring(found.Id.IndexOf('.')))).Fails().Code);
        var single = user.Create(Config("{'preset': 'fps', 'max_players': 1}")).Done();
        using (user.Join(single).Done()) Assert.Equal("match_full", NewUser().Join(single).Fails().Code);

        // A token that the server turns down is renewed, for a call and for a socket.
        var tokens = user.User.Tokens;
        string spoilt = tokens.Token.Substring(0, tokens.Token.LastIndexOf('.')) + ".AAAA";
        Assert.Equal(user.UserId, Client.FromToken(new Server(urls), tokens.Token).UserId);
        var made = Client.FromToken(new Server(urls), spoilt, tokens.RefreshToken).Create("{}").Done();
        Client.FromToken(new Server(urls), spoilt, tokens.RefreshToken).Join(made).Done().Dispose();
        Assert.Equal(401, Client.FromToken(new Server(urls), spoilt).Join(made).Fails().HttpStatus);
    }

    public static void LobbyToReplay()
    {
        Client ann = NewUser(), bob = NewUser();
        var made = ann.Create(Config("{'preset': 'moba', 'tick_rate': 60, 'durable': true, 'wait_ready': true, 'result': {'absent_sec': 1}}")).Done();
        Match a = ann.Join(made).Done(), b = bob.Join(made).Done();
        var pick = new Pick();
        pick.Data.Set("knight");
        a.Send(pick);
        b.Next<Lobby>(lobby => lobby.Players[0].Pick.Text() == "knight");

        List<ConnectionState> aStates = a.Watch(), bStates = b.Watch();
        int starts = 0;
        uint turn = 0, opTurn = 0, drawn = 0, lastOfB = 0;
        a.ReceivedStart += start => starts++;
        a.ReceivedTurn += t =>
        {
            turn = t.Number;
            drawn += (uint)t.Draws.Count;
            if (t.Inputs.Count == 1 && t.Inputs[0].Slot == 2 && t.Inputs[0].Ops[0].Text() == "charge") opTurn = t.Number;
        };
        a.Drop();
        Assert.True(a.Send(new Ready()) && b.Send(new Ready()), "Ready waits for a connection");
        Seat.Play("turns come", () => turn > 5, a, b);
        var input = new Input { Turn = turn + 5 };
        input.Ops.Add().Set("charge");
        b.Send(input);
        a.Drop();
        a.Send(new Draw { Id = 1, Bound = 6 });
        Seat.Play("the op and the draw come", () => opTurn > 0 && drawn == 1, a, b);
        Assert.Equal(1, starts);
        Assert.Equal("Reconnecting Connected Reconnecting Connected", string.Join(" ", aStates));

        // Bob is away while the match ends, and gets the rest from the replay.
        string ended = null;
        b.ReceivedEnd += end => ended = end.Result.Text();
        b.ReceivedTurn += t => lastOfB = t.Number;
        Report(b);
        b.Drop();
        Report(a);
        Seat.Play("the match ends", () => a.State == ConnectionState.Closed, a);
        Seat.Play("the replay ends", () => b.State == ConnectionState.Closed, b);
        Assert.True(a.Error == null && b.Error == null && ended == "won" && lastOfB == turn, "both saw it all: " + a.Error + b.Error);
        Assert.Equal("Reconnecting Closed", string.Join(" ", bStates));

        var recording = NewUser().Recording(made.Key, ann.Share(made.Key).Done()).Done();
        Assert.Equal(turn, (uint)recording.Turns.Count);
        Assert.Equal("knight charge finished", recording.Start.Players[0].Pick.Text() + " " + recording.Turns[(int)opTurn - 1].Inputs[0].Ops[0].Text() + " " + recording.End.Reason);
        Assert.Equal("ended", ann.Resume(made.Key).Fails().Code);
        var listing = bob.Matches().Done().Matches.Single();
        Assert.True(listing.Key == made.Key && listing.Phase == "ended" && (DateTimeOffset.UtcNow - listing.CreatedAt).Duration().TotalMinutes < 5);
        Assert.Equal(ann.Rematch(made.Key).Done().Key, bob.Rematch(made.Key).Done().Key);
        Assert.Equal(ann.UserId, bob.RematchOffer(made.Key).Done());
        bob.DeclineRematch(made.Key).Wait();
        Assert.Equal(25.0, bob.Rating("none").Done().Mu);
        Assert.Equal(0, bob.Around("none", 3).Done().Count);
    }

    public static void Party()
    {
        string version = "1.0 (" + Fresh() + ")";
        Func<QueueTicket> ticket = () => new QueueTicket { Preset = "moba", Version = version, MinPlayers = 4, MaxPlayers = 4, Multiple = 2 };
        var users = Enumerable.Range(0, 4).Select(i => NewUser()).ToList();
        Assert.Throws<OperationCanceledException>(() => NewUser().Queue(ticket(), new CancellationTokenSource(300).Token).Done());

        var code = new TaskCompletionSource<string>();
        QueueTicket leader = ticket(), guest = ticket(), skilled = ticket(), choosy = ticket();
        leader.PartySize = 2;
        leader.Invite = code.SetResult;
        leader.Numbers["skill"] = skilled.Numbers["skill"] = 7.5;
        choosy.Query = "+properties.skill:>7";
        var waits = new List<Task<MatchRef>> { users[0].Queue(leader), users[2].Queue(skilled), users[3].Queue(choosy) };
        guest.PartyCode = code.Task.Done();
        waits.Add(users[1].Queue(guest));
        var made = waits[0].Done();
        Assert.True(waits.All(wait => wait.Done().Id == made.Id), "all got one match");

        var matches = users.Select(user => user.Join(made).Done()).ToList();
        Assert.Equal(4, matches[0].Next<Start>().Players.Count);
        Assert.True(matches[3].Quit() && matches[3].Error.Code == "closed");
        matches[0].Next<Turn>(turn => turn.Quit.Contains(matches[3].Welcome.Slot));
    }

    public static void Snapshots()
    {
        var user = NewUser();
        var made = user.Create(Config("{'tick_rate': 60, 'max_players': 1, 'max_spectators': 1, 'lockstep': {'snapshot_turns': 10}}")).Done();
        var match = user.Join(made).Done();
        var snapshot = new GameSnapshot { Turn = match.Next<Turn>(turn => turn.Number == 10).Number, State = new byte[9000] };
        new Random(1).NextBytes(snapshot.State);
        Assert.True(match.Vouch(snapshot));
        Assert.Equal(10u, match.Next<SnapshotWanted>().Turn);
        Assert.True(match.Upload(snapshot));
        var watcher = NewUser();
        Seat.Play("a spectator starts from the snapshot", () =>
        {
            using (var watching = watcher.Join(made, new JoinOptions { Spectator = true, Snapshot = true }).Done())
            {
                var got = watching.Next<object>(e => e is GameSnapshot || e is Turn) as GameSnapshot;
                if (got != null) return got.State.SequenceEqual(snapshot.State) && watching.Next<Turn>().Number == 11;
            }
            match.Next<Turn>(turn => turn.Number % 30 == 0);
            return false;
        }, match);
    }

    public static void World() => PlayWorld(new JoinOptions());

    public static void WorldByUdp() => PlayWorld(new JoinOptions { Udp = true });

    static void PlayWorld(JoinOptions options)
    {
        Client ann = NewUser(), bob = NewUser();
        var made = ann.Create(Config("{'preset': 'mmo', 'tick_rate': 30, 'world': {'spawns': [[100, 100]], 'max_speed': 50}}")).Done();
        Match a = ann.Join(made, options).Done(), b = bob.Join(made, options).Done();
        var states = a.Watch();
        var seen = new Dictionary<uint, int>();
        string said = "";
        var quit = new List<uint>();
        a.ReceivedWorld += world =>
        {
            foreach (uint id in world.Left) Assert.True(seen.Remove(id), "what left was in view");
            foreach (var entity in world.Entered) seen.Add(entity.Id, entity.X);
            foreach (var moved in world.Moved) seen[moved.Id] = moved.X;
        };
        a.ReceivedEvent += e => said += e.Data.Text();
        a.ReceivedRoster += roster => quit.AddRange(roster.Quit);
        Seat.Play("both are in view", () => seen.Count == 2 && a.OnUdp == options.Udp && b.OnUdp == options.Udp, a, b);

        // Far more than the server allows, of which the last must count.
        for (uint seq = 1; seq <= 500; seq++) b.Send(new Steer { Seq = seq, Dx = seq == 500 ? 1000 : 0 });
        b.ReceivedRefusal += refusal => { throw new Exception(refusal.Message); };
        Seat.Play("bob moves", () => seen[b.Welcome.Entity] > 110, a, b);
        a.Drop();
        Seat.Play("ann is back", () => states.Count == 2 && a.OnUdp == options.Udp, a, b);
        var hello = new ClientEvent();
        hello.Data.Set("hello");
        b.Send(hello);
        int before = seen[b.Welcome.Entity];
        Seat.Play("she hears him, and he moves on", () => said == "hello" && seen[b.Welcome.Entity] > before + 10, a, b);
        Assert.True(a.View().All(entity => seen[entity.Id] == entity.X) && a.View().Count == 2, "the view is the sum of the events");
        Assert.True(b.Traffic.Sent > 0 && b.Traffic.Received > 0);
        Assert.True(b.Quit());
        Seat.Play("he has quit", () => quit.Contains(b.Welcome.Slot) && seen.Count == 1, a);
    }

    public static void Zones()
    {
        Client ann = NewUser(urls[0]), other = NewUser(urls[1]);
        var mine = other.Find(Config("{'preset': 'mine'}")).Done();
        Assert.Equal("not_admitted", other.Join(mine).Fails().Code);
        // The purse follows the tag of Hero.gold.
        Func<Match, int> purse = m => m.Next<Douki.Wire.World>(world => world.PrivateState.Length > 0).PrivateState.ToArray()[1];
        Action<Match, string> command = (m, name) => Assert.True(m.Send(new Command { Name = name }));

        var town = ann.Find(Config("{'preset': 'town'}")).Done();
        var first = ann.Join(town).Done();
        Assert.Equal(10, purse(first));
        command(first, "Drop");
        command(first, "Travel");
        Assert.Equal(mine.Key, first.Next<Travel>().Key);
        Assert.Equal(0, first.View().Count);
        Assert.Equal(mine.Key, first.Next<Welcome>().Key);
        first.Next<Start>();
        Assert.Equal(9, purse(first));
        first.Drop();
        Assert.Equal(9, purse(first));

        // A second socket at the town is sent on to her character, and takes it over.
        var second = ann.Join(town, new JoinOptions { NoReconnect = true, Udp = true }).Done();
        Assert.Equal(mine.Key, second.Welcome.Key);
        Assert.Equal("replaced", first.Next<Status>(status => status.State == ConnectionState.Closed).Error.Code);
        command(second, "Travel");
        Assert.Equal("town", second.Next<Travel>().Zone);
        Assert.Equal(9, purse(second));
        Assert.Equal(town.Key, second.Welcome.Key);
    }

    public static void Deploy()
    {
        Client ann = NewUser(), bob = NewUser(), eve = NewUser();
        var made = ann.Create(Config("{'preset': 'moba', 'tick_rate': 60, 'durable': true, 'max_spectators': 1}")).Done();
        var all = new[] { ann.Join(made).Done(), bob.Join(made, new JoinOptions { Udp = true }).Done(), eve.Join(made, new JoinOptions { Spectator = true }).Done() };
        var states = all.Select(match => match.Watch()).ToList();
        uint watched = 0;
        all[2].ReceivedTurn += turn => watched = turn.Number;
        Seat.Play("turns come", () => watched > 20, all);
        Console.WriteLine("playing");
        Seat.Play("all are back", () => states.All(list => list.Contains(ConnectionState.Connected)), all);
        uint before = watched;
        Seat.Play("the turns go on", () => watched > before + 20, all);
        Report(all[0]);
        Report(all[1]);
        Seat.Play("the match ends", () => all.All(match => match.State == ConnectionState.Closed), all);
        Assert.True(all.All(match => match.Error == null), "it ended in good order");
        Assert.True(Client.FromToken(new Server(urls), ann.Token().Done()).Map("island").Done().All.Count > 0, "the node that is left gives its map");
    }

    public static void Disposal()
    {
        var user = NewUser();
        var made = user.Create("{}").Done();
        user.Join(made).Done().Dispose(); // The runtime opens some things of its own on first use.
        var before = Sockets();
        foreach (bool udp in new[] { false, true })
        {
            foreach (bool reconnecting in new[] { false, true })
            {
                var match = user.Join(made, new JoinOptions { Udp = udp }).Done();
                match.Next<Turn>();
                Assert.True(Threads() > 0 && Sockets().Except(before).Any(), "an open match shows");
                if (reconnecting)
                {
                    match.Drop();
                    match.Next<Status>();
                }
                match.Dispose();
                match.Dispose();
                Assert.Equal("closed", ((Status)match.Poll()).Error.Code);
                Assert.True(match.Poll() == null && !match.Send(new Ready()));
                Seat.Until("nothing is left", () => Threads() == 0 && !Sockets().Except(before).Any());
            }
        }
    }

    static int Threads() => System.IO.Directory.GetDirectories("/proc/self/task").Count(task =>
    {
        try { return System.IO.File.ReadAllText(task + "/comm").StartsWith("Douki"); }
        catch (System.IO.IOException) { return false; } // It has just ended.
    });

    static string[] Sockets()
    {
        var list = new System.Diagnostics.ProcessStartInfo("ls", "-l /proc/" + System.Diagnostics.Process.GetCurrentProcess().Id + "/fd");
        list.UseShellExecute = false;
        list.RedirectStandardOutput = list.RedirectStandardError = true;
        using (var ls = System.Diagnostics.Process.Start(list))
            return ls.StandardOutput.ReadToEnd().Split().Where(word => word.StartsWith("socket:")).ToArray();
    }
}
