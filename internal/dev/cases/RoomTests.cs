using Douki.Rules;
using Douki.Rules.Testing;
using Douki.Smooth;
using Generated;
using System.Text.Json.Nodes;

/// <summary>What only rules in C# and their test room do.</summary>
public static class RoomTests
{
    static Room<Hero, Yard> Open(Nakama? nakama = null) => Room.Open(new YardRules(), "csharp-yard", nakama);

    static Note Try(Client<Hero> player, string name) => player.Command(Commands.Try, new Trial { Name = name });

    public static void ATimerOutlastsAResume()
    {
        using var room = Room.Open(new YardRules(), "csharp-yard");
        var ann = room.Join("ann");
        ann.Command(Commands.Try, new Trial { Name = "wait" });
        room.Resume();
        ann = room.Join("ann");
        room.Tick(5);
        Assert.Equal("rang after 4 ticks", ann.Events<Note>()[^1].Text);
    }

    public static void AFailingHookThrowsWithItsOwnLine()
    {
        using var room = Open();
        var ann = room.Join("ann");
        Assert.True(Assert.Throws<InvalidOperationException>(() => Try(ann, "throw")).Message.Contains("Rules.cs:line"));
        Assert.Equal("not today", Assert.Throws<Refusal>(() => Try(ann, "refuse")).Message);
        Assert.Equal(0, ann.Hero.State.Gold);
    }

    public static void ARefusedPlayerIsToldWhy()
    {
        using var room = Room.Open(new YardRules(), "csharp-closed");
        Assert.Equal("closed for repairs", Assert.Throws<Refusal>(() => room.Join("ann")).Message);
    }

    public static void PlayersMoveShootAndSee()
    {
        using var room = Open();
        var ann = room.Join("ann");
        room.Tick();
        var slime = room.Match.All<Slime>()[0];
        ann.Hit(slime);
        Assert.True(ann.Sees(slime));
        Try(ann, "hide");
        ann.Steer(0, 1000);
        room.Tick(2);
        Assert.Equal((29, false, 200), (slime.State.Health, ann.Sees(slime), ann.Hero.Y));
    }

    public static void SlowWorkUsesTheStandInForNakama()
    {
        using var room = Open(new Nakama((method, args) => Task.FromResult<JsonArray>([new JsonArray(new JsonObject { ["value"] = "{\"lucky\": 13}" })])));
        var ann = room.Join("ann");
        Try(ann, "work");
        room.Tick(2);
        Assert.Equal("read 13", ann.Events<Note>()[^1].Text);
    }

    public static void AMatchChangesOnlyInAHook()
    {
        using var room = Open();
        var ann = room.Join("ann");
        ann.Hero.State.Gold = 9;
        Assert.Equal(0, ann.Hero.State.Gold);
        Assert.Throws<InvalidOperationException>(() => ann.Hero.Teleport(new Spot(1, 1)));
        room.Run(m => ann.Hero.State.Gold = 9);
        Assert.True(Try(ann, "look").Text.StartsWith("9 gold"));
    }

    public static void PlayersAreFollowedKeptAndKicked()
    {
        using var room = Room.Open(new YardRules(), """{"preset": "csharp-yard", "world": {"dimensions": 3, "cell_size": 100}}""");
        var (ann, bob) = (room.Join("ann"), room.Join("bob"));
        var slime = room.Match.All<Slime>()[0];
        bool SeesAfter(Action<GameRules.Match> hook)
        {
            room.Run(hook);
            room.Tick();
            Assert.Equal(ann.Sees(slime), ann.Hero.View().Contains(slime));
            return ann.Sees(slime);
        }
        Assert.True(!SeesAfter(m => slime.Teleport(new Spot(450, 100))));
        Assert.True(SeesAfter(m => ann.Hero.SetSight(3)));
        Assert.True(!SeesAfter(m => ann.Hero.Follow(bob.Hero)));
        room.Run(m =>
        {
            slime.SetHeight(7);
            slime.SetFacing(9);
            slime.Steer(0, 1000);
            bob.Hero.SetLinger(TimeSpan.FromSeconds(1));
            ann.Hero.Kick("bye");
        });
        bob.Leave();
        room.Tick(2);
        Assert.Equal((7, 9, 200, 1), (slime.Z, (int)slime.Yaw, slime.Y, room.Match.All<Hero>().Count));
        Assert.True(ann.Received("Refusal")[0].ToJsonString().Contains("bye"));
    }

    public static void WhatAReloadWouldLoseIsRefused()
    {
        Assert.True(Assert.Throws<InvalidOperationException>(() => new Forgetful()).Message.StartsWith("Forgetful.score can change"));
        using var room = Open();
        room.Join("ann");
        Assert.True(Assert.Throws<InvalidOperationException>(() => room.Run(m => m.After(TimeSpan.Zero, _ => { }))).Message.Contains("no lambda"));
    }

    public static void RandomNumbersKeepToTheirRangeAndFillIt()
    {
        using var room = Open();
        room.Join("ann");
        var drawn = new SortedSet<int>();
        room.Run(m => drawn.UnionWith(Enumerable.Range(0, 200).Select(_ => m.Random.Next(-2, 3))));
        Assert.Equal("-2 -1 0 1 2", string.Join(' ', drawn));
    }

    sealed class Forgetful : GameRules
    {
        int score;

        public override Note Try(Match m, Player<Hero> player, Trial request) => new() { Text = $"{++score}" };
    }
}
