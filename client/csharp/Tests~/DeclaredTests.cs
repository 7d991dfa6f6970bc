using System;
using System.Collections.Generic;
using System.Linq;
using Douki;
using Douki.Declared;
using Douki.Wire;
using Generated;

/// <summary>internal/generate holds the bytes to those of Go and TypeScript.</summary>
public static class DeclaredTests
{
    /// <summary>Keeps a count outside its declared state.</summary>
    sealed class Forgetful : Skirmish
    {
        int steps;

        public Forgetful() : base(new Start()) { }

        public override void Step(Turn turn)
        {
            base.Step(turn);
            if (++steps == 2) Units[0].At.X.Steps++;
        }
    }

    static string Ids(Repeated<Unit> units) => string.Join(" ", units.Select(unit => unit.Id));

    public static void RollbackAllocatesNothingOnceItIsWarm()
    {
        Skirmish game = new Skirmish(new Start()), bot = new Skirmish(new Start());
        var local = new LocalMatch(new LocalOptions
        {
            TickRate = 60,
            Others = (turn, inputs) => { var input = inputs.Add(); input.Slot = 2; input.Ops.Add().Set(bot.Order((int)turn / 3)); },
        });
        var runner = new Runner(local, start => game, new RunnerOptions { Rollback = 8, RepeatOps = true, Input = turn => game.Order((int)turn) });
        long frame = 0;
        Assert.Equal(0, Assert.Allocated(2000, () =>
        {
            if (frame < 1000) runner.Queue(game.Order(0)); // Warm means that the state has been as large before.
            runner.Update(new TimeSpan(frame++ * 166667));
        }), "the bytes");
        Assert.True(runner.Progress.Rollbacks > 1000 && game.Units.Count > 50 && game.Recruits > 3000, "it rolled back, as units came and went");
        Assert.Equal("a \uFF5E \U0001F600", string.Join(" ", game.Fame.Select(entry => entry.Key)));
    }

    public static void TheSyncTestNamesTheField()
    {
        var sound = new Skirmish(new Start());
        var turns = Enumerable.Range(1, 200).Select(number => new Turn { Number = (uint)number }).ToList();
        foreach (Turn turn in turns) turn.Inputs.Add().Ops.Add().Set(sound.Order((int)turn.Number - 1));
        SyncTest.Run(sound, turns);
        Assert.Equal("units[0].at.x: 1, not 0", Assert.Throws<SyncException>(() => SyncTest.Run(new Forgetful(), turns)).Differences.Single());
    }

    public static void AMapMayChangeDuringAWalk()
    {
        var map = new ValueMap<int, int>(0);
        foreach (int key in new[] { 40, 10, 30, 20, 50 }) map[key] = key;
        var walked = new List<int>();
        foreach (var entry in map)
        {
            walked.Add(entry.Key);
            if (entry.Key == 10) map.Remove(10);
            if (entry.Key != 20) continue;
            map[5] = 5;
            map[25] = 25;
            map.Remove(30);
        }
        Assert.Equal("10 20 25 40 50", string.Join(" ", walked));
        Assert.True(map.Count == 5 && map[5] == 5 && !map.ContainsKey(30));
    }

    public static void AListOwnsItsElementsThroughEveryChange()
    {
        Repeated<Unit> units = new Battle().Units;
        for (uint id = 1; id <= 5; id++) units.Add(new Unit { Id = id });
        units.Insert(1).Id = 6;
        Unit first = units[0];
        units.RemoveAt(0);
        units.Add(first);
        Assert.Equal("6 2 3 4 5 1", Ids(units));
        units.Sort((a, b) => (int)(a.Id % 2) - (int)(b.Id % 2));
        Assert.Equal("6 2 4 3 5 1", Ids(units));
        units.RemoveAll(unit => unit.Id > 3);
        for (int i = 0; i < 3; i++) units.Add();
        Assert.Equal("2 3 1 0 0 0", Ids(units));
        Assert.Equal(6, units.Distinct().Count(), "the objects");
    }
}
