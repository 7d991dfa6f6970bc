using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;
using Generated;
using UnityEngine;

/// <summary>Takes the components through a lockstep match and a world, on the server whose URL is its argument. Every build runs the same tour.</summary>
static class Tour
{
    static int cleanFrames;
    static string address;
    static Action rivalsFrame;

    static DoukiClient Owner => DoukiClient.Instance;

    static void Main(string[] args)
    {
        address = args[0];
        Engine.Begin();
        Device.Begin();
        LoadScene();
        string user = Await(Owner.SignIn()).UserId;
        Assert.Equal(user, Await(Owner.SignIn()).UserId, "the user of the kept device id");
        Client rival = Await(Client.Authenticate(new Server(address), Guid.NewGuid().ToString()));
        Failures();
        Lockstep(rival);
        Shopping(rival);
        Match last = Owner.Match;
        Engine.Quit();
        Assert.True(last.State == ConnectionState.Closed && Owner == null, "nothing is left after play");
        Device.End();
    }

    static void LoadScene()
    {
        Engine.UnloadScene();
        new GameObject("Douki").AddComponent<DoukiClient>().Addresses = new[] { address };
    }

    static void Failures()
    {
        Assert.True(Assert.Throws<DoukiException>(() => Await(Owner.Client.Create("{\"preset\": \"é\"}"))).Message.Contains("é"), "a refusal names its cause");
        Assert.Equal("gone", Assert.Throws<DoukiException>(() => Await(Owner.Join(new MatchRef(Guid.NewGuid() + ".nakama")))).Code);
        var cancel = new CancellationTokenSource();
        var queued = Owner.Client.Queue(new QueueTicket { Preset = "moba", MinPlayers = 9, MaxPlayers = 9 }, cancel.Token);
        cancel.Cancel();
        Assert.Throws<OperationCanceledException>(() => Await(queued));
    }

    static void Lockstep(Client rival)
    {
        var mine = new Dictionary<uint, string>();
        var theirs = new Dictionary<uint, string>();
        Skirmish game = null;
        Action<Match> play = match => Owner.Play(start => game = new Skirmish(start), Noting(mine));
        MatchRef where = Await(rival.Create("{\"preset\": \"moba\", \"tick_rate\": 30, \"max_players\": 2, \"lockstep\": {\"snapshot_turns\": 30}}"));
        Owner.Joined += play;
        Await(Owner.Join(where, new JoinOptions { Udp = true }));
        Match other = Await(rival.Join(where));
        var runner = new Runner(other, start => new Skirmish(start), Noting(theirs));
        rivalsFrame = () => runner.Update(Engine.Clock.Elapsed);
        Until("the match starts", () => game != null && Owner.Match.OnUdp == Device.HasUdp);
        Assert.Throws<InvalidOperationException>(() => Owner.Play(start => game));
        for (int i = 0; i < 4; i++) Owner.Runner.Queue(game.Order(i));
        Until("the ops are played", () => game.Recruits == 2 && mine.Count > 40);

        var states = new List<ConnectionState>();
        Owner.Received += e => states.AddRange(e is Status ? new[] { ((Status)e).State } : new ConnectionState[0]);
        Owner.Match.Drop();
        Until("it reconnects", () => states.Contains(ConnectionState.Connected) && (Owner.Match.OnUdp || Owner.Match.OnDoukiSocket));

        Owner.UseSession(Await(Owner.Client.Token()), null);
        Assert.True(Owner.Match?.State == ConnectionState.Connected, "a fresh session leaves the match alone");
        Assert.Equal(where.Key, Await(Owner.Rejoin()).Welcome.Key, "the match that the user rejoins");
        Until("it has its own socket again", () => Owner.Match.OnDoukiSocket);

        Match before = Owner.Match;
        Engine.ReloadScripts();
        Owner.Joined += play;
        Assert.True(before.State == ConnectionState.Closed && Owner.Match == null, "a reload leaves the match");
        uint reached = mine.Keys.Max();
        Until("it plays on after the reload", () => Owner.Runner != null && mine.ContainsKey(reached + 10) && theirs.ContainsKey(reached + 10));
        Assert.Equal(before.Welcome.Slot, Owner.Match.Welcome.Slot, "the seat");
        Assert.True(mine.Keys.Intersect(theirs.Keys).All(turn => mine[turn] == theirs[turn]), "both played the same game");

        Owner.Match.Send(new Result());
        other.Send(new Result());
        Until("the match ends", () => Owner.Match.State == ConnectionState.Closed && other.State == ConnectionState.Closed);
        Assert.True(Owner.Match.Error == null, "it ended in good order");
        Owner.Joined -= play;
        SyncTest.Run(new Skirmish(new Start()), Await(Owner.Client.Recording(where.Key)).Turns);
    }

    static RunnerOptions Noting(Dictionary<uint, string> states) =>
        new RunnerOptions { Rollback = 4, Confirmed = (turn, state) => states[turn.Number] = Convert.ToBase64String(state.ToArray()) };

    static void Shopping(Client rival)
    {
        GameObject shopper = new GameObject("Shopper") { IsAsset = true }, self = new GameObject("Self") { IsAsset = true };
        shopper.AddComponent<Hat>();
        MatchRef where = Await(rival.Create("{\"preset\": \"mmo\", \"game\": \"stall\", \"tick_rate\": 20, \"world\": {\"dimensions\": 3, \"spawns\": [[5000, 7000]]}}"));
        Match other = Await(rival.Join(where));
        var theirView = new WorldView(other, new Schema());
        rivalsFrame = () => theirView.Update(Engine.Clock.Elapsed);
        Match match = Await(Owner.Join(where));
        WorldView view = Owner.Show(new Schema());
        other.SetState(new Shopper { Hat = "fez" });
        Assert.Equal(3, Await(match.Call(Commands.Buy, new Order { Apples = 3 })).Apples);

        Until("it plays on Douki's own socket", () => match.OnDoukiSocket);

        // The world is drawn by a later scene, which has a DoukiClient of its own, and makes a view of its own.
        DoukiClient first = Owner;
        LoadScene();
        view = Owner.Show(new Schema());
        var world = new GameObject("World").AddComponent<DoukiWorld>();
        world.Prefabs = new[] { shopper };
        world.OwnPrefab = self;
        uint me = match.Welcome.Entity, them = other.Welcome.Entity;
        Until("both are drawn", () => world.Find(me) != null && world.Find(them)?.GetComponent<Hat>().Worn == "fez");
        Assert.True(Owner == first && Engine.Things.Count(thing => thing.name == "Douki") == 1, "the first owner is the only one");
        Assert.True(world.Find(me).IsOwn && world.Find(me).gameObject.name == "Self" && !world.Find(them).IsOwn, "the player has their own prefab");
        Vector3 spawn = world.Find(them).transform.localPosition;
        Assert.Equal("50 0 70", spawn.x + " " + spawn.y + " " + spawn.z, "the place in metres");

        view.Face(16384);
        view.Steer(0.2, 0);
        Until("the player walks", () => world.Find(me).transform.localPosition.x > 50 && theirView.Find(me)?.Position.X > 5000);
        Assert.Equal(90f, world.Find(me).transform.localRotation.eulerAngles.y, "the facing");
        cleanFrames = 0;
        Until("the components allocate nothing for 30 frames", () => cleanFrames >= 30);
        theirView.Steer(0.2, 0); // A world in which nothing moves has no ticks to show.
        LifeCycle(() => theirView.Find(me).Position.X, () => theirView.Shown);

        GameObject used = world.Find(them).gameObject;
        other.Quit();
        Until("the rival's object is put away", () => world.Find(them) == null && !used.activeInHierarchy);
        using (Match third = Await(Await(Client.Authenticate(new Server(address), Guid.NewGuid().ToString())).Join(where)))
            Until("a newcomer is given it", () => world.Find(third.Welcome.Entity)?.gameObject == used && used.activeInHierarchy);
    }

    /// <summary>It takes where the rival sees the walking player, and at which tick.</summary>
    static void LifeCycle(Func<double> place, Func<uint> tick)
    {
        // The frames go on, as a phone's would not, since silence alone would stop the player too.
        Device.SetPaused(true);
        double stood = double.NaN;
        uint since = 0;
        Until("the paused player stands still", () =>
        {
            if (place() != stood) since = tick();
            stood = place();
            return tick() > since + 8;
        });
        Device.SetPaused(false);
        Until("they walk on", () => place() > stood + 5);

        bool joined = false;
        Owner.Received += e => joined |= (e as Status)?.State == ConnectionState.Connected;
        Device.ChangeNetwork();
        Until("a new network gives a new connection", () => joined);
    }

    static T Await<T>(Task<T> task)
    {
        Until("a " + typeof(T).Name + " comes", () => task.IsCompleted);
        return task.GetAwaiter().GetResult();
    }

    static void Until(string what, Func<bool> holds)
    {
        for (TimeSpan end = Engine.Clock.Elapsed + TimeSpan.FromSeconds(30); !holds(); Device.BetweenFrames())
        {
            Assert.True(Engine.Clock.Elapsed < end, "in time, " + what);
            long before = GC.GetAllocatedBytesForCurrentThread();
            Engine.Frame();
            cleanFrames = GC.GetAllocatedBytesForCurrentThread() == before ? cleanFrames + 1 : 0;
            rivalsFrame?.Invoke();
        }
    }
}
