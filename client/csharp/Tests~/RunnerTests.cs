using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using Douki;
using Douki.Wire;

public static class RunnerTests
{
    static byte[] Op(int number) => BitConverter.GetBytes(number);

    static string Join<T>(IEnumerable<T> values) => string.Join(",", values);

    public static void EveryOpAppliesOnceThroughJitterAndOutages()
    {
        foreach (bool strict in new[] { false, true })
        foreach (uint rollback in new uint[] { 0, 8 })
        {
            var rig = new RunnerRig(new RunnerOptions { Rollback = rollback }, strict) { OneWayMs = 60, JitterMs = 80, OpponentActs = true };
            int queued = 0;
            rig.OnFrame = () => { if (rig.Now % 5 == 0) rig.Runner.Queue(Op(queued++)); };
            for (int i = 0; i < 4; i++)
            {
                rig.Run(3000);
                rig.Outage(700);
            }
            rig.OnFrame = null;
            rig.Run(3000);
            var dropped = rig.Events.OfType<Dropped>().SelectMany(d => d.Ops).Select(op => BitConverter.ToInt32(op, 0)).ToList();
            Assert.Equal(Join(Enumerable.Range(0, queued)), Join(rig.AppliedOps.Concat(dropped).OrderBy(op => op)), "the ops");
            Assert.True(dropped.Count < queued / 10, "most ops apply");
            Assert.True(rig.Heard.OfType<Douki.Wire.Checksum>().Count() > 30 && !rig.Events.OfType<Desync>().Any(), "the checksums agree");
        }
    }

    public static void InputDelayFollowsTheRoundTrip()
    {
        RunnerRig near = new RunnerRig { OneWayMs = 5 }, far = new RunnerRig { OneWayMs = 150 };
        near.Run(5000);
        far.Run(5000);
        Assert.True(near.Runner.InputDelay <= 2 && far.Runner.InputDelay >= 7 && far.Runner.InputDelay <= 9, "the delays fit");
        Assert.True(Math.Abs(far.Runner.Progress.RoundTrip.TotalMilliseconds - 300) < 20, "the round trip is measured");
        Assert.False(far.Heard.OfType<Input>().Any(), "an idle player sends inputs");
    }

    public static void RollbackShowsOwnOpsAtOnceAndGuessesThemRight()
    {
        var rig = new RunnerRig(new RunnerOptions { Rollback = 12 }) { OneWayMs = 100 };
        rig.Run(3000);
        rig.Runner.Queue(Op(7));
        rig.Run(150);
        uint shown = rig.Game.Turn, hash = rig.Game.Hash;
        Assert.True(shown >= rig.Runner.Progress.Confirmed + 4, "the game is ahead");
        rig.Run(1000);
        Assert.True(rig.Log.Single(turn => turn.Inputs.Count > 0).Number <= shown, "the op was shown within the round trip");
        Assert.Equal(BitConverter.ToUInt32(rig.States[shown], 4), hash, "the predicted state");
        Assert.Equal(0, rig.Runner.Progress.Rollbacks, "the rollbacks");
    }

    public static void RepeatingOpsSavesRollbacks()
    {
        var counts = new[] { false, true }.Select(repeat =>
        {
            var rig = new RunnerRig(new RunnerOptions { Rollback = 12, RepeatOps = repeat }) { OneWayMs = 100, OpponentActs = true };
            rig.Run(5000);
            Assert.False(rig.Events.OfType<Desync>().Any(), "a desync");
            return rig.Runner.Progress.Rollbacks;
        }).ToList();
        Assert.True(counts[0] > 80 && counts[1] > 5 && counts[1] < 15, "the rollbacks are " + Join(counts));
    }

    public static void HeldInputIsInItsOwnTurnOrInNone()
    {
        var rig = new RunnerRig(new RunnerOptions { Rollback = 8, Input = turn => Op((int)turn) }) { OneWayMs = 40, JitterMs = 60 };
        rig.Run(10000);
        var filled = rig.Log.Where(turn => turn.Inputs.Count > 0).Select(turn => (int)turn.Number).ToList();
        Assert.Equal(Join(filled), Join(rig.AppliedOps), "the held ops");
        Assert.True(filled.Count > 180 && !rig.Events.OfType<Dropped>().Any(), "nearly every turn is filled");
    }

    public static void ABurstIsSpreadOverTurnsInOrder()
    {
        var rig = new RunnerRig();
        rig.Run(1000);
        for (int i = 0; i < 1024; i++) rig.Runner.Queue(Op(i));
        Assert.Throws<InvalidOperationException>(() => rig.Runner.Queue(Op(0)));
        rig.Run(3000);
        Assert.Equal(Join(Enumerable.Range(0, 1024)), Join(rig.AppliedOps), "the ops");
        Assert.Equal(32, rig.Heard.OfType<Input>().Max(input => input.Ops.Count), "the most ops in an input");
        Assert.Throws<ArgumentException>(() => rig.Runner.Queue(new byte[1025]));
        Assert.Equal("not_allowed", Assert.Throws<DoukiException>(() => new RunnerRig(slot: 0).Runner.Queue(Op(0))).Code);
    }

    public static void OpsThatCannotApplyComeBack()
    {
        var rig = new RunnerRig { LosesInputs = true };
        rig.Run(1000);
        rig.Runner.Queue(Op(1));
        rig.Run(2000);
        Assert.Equal(3, rig.Heard.OfType<Input>().Count(), "the attempts");
        rig.Runner.Queue(Op(2));
        rig.Run(40);
        rig.Tell(new Refusal { Code = "too_large", OpCode = 1, Turn = rig.Heard.OfType<Input>().Last().Turn });
        rig.Run(500);
        rig.Runner.Queue(Op(3));
        rig.Tell(new End());
        rig.Run(500);
        Assert.Equal("1 missed,2 too_large,3 closed", Join(rig.Events.OfType<Dropped>().Select(d => d.Ops.Single()[0] + " " + d.Error.Code)));
        Assert.Equal("closed", Assert.Throws<DoukiException>(() => rig.Runner.Queue(Op(4))).Code);
    }

    public static void ADesyncIsRepairedWithItsEvidence()
    {
        var heard = new List<uint>();
        var rig = new RunnerRig(new RunnerOptions { Confirmed = (turn, state) => heard.Add(turn.Number) });
        rig.Game.BreaksAt = 30;
        rig.Game.Breaks = 1;
        rig.Run(4000);
        var repair = rig.Events.OfType<Repair>().Single();
        Assert.Equal(RepairOutcome.Repaired, repair.Outcome);
        Assert.True(repair.After.SequenceEqual(rig.States[32]) && !repair.Before.SequenceEqual(repair.After), "the evidence");
        Assert.True(heard.Count(turn => turn == 29) == 1 && heard.Count(turn => turn == 30) == 2, "only changed states are confirmed again");
    }

    public static void ABuildThatDiffersForGoodIsToldSoAndPlaysOn()
    {
        var rig = new RunnerRig();
        rig.Game.BreaksAt = 30;
        rig.Game.Breaks = 100;
        rig.Run(6000);
        Assert.Equal("Failed,Unrepairable", Join(rig.Events.OfType<Repair>().Take(2).Select(repair => repair.Outcome)));
        Assert.True(rig.Heard.OfType<Resync>().Count() == 1 && rig.Game.Turn > 110, "it stops trying, and plays on");
    }

    public static void ASnapshotIsVouchedForAndUploadedAtAnEvenPace()
    {
        var rig = new RunnerRig(snapshotTurns: 20, padding: 50000);
        rig.Run(1500);
        var voucher = rig.Heard.OfType<Snapshot>().Single();
        Assert.True(voucher.Data.Length == 0 && voucher.Hash.ToArray().SequenceEqual(SHA256.Create().ComputeHash(rig.States[20])), "the voucher");
        rig.Tell(new SnapshotWanted { Turn = 20 });
        var parts = rig.Heard.OfType<Snapshot>().Where(part => part.Data.Length > 0);
        rig.Run(340);
        Assert.True(parts.Count() >= 9 && parts.Count() <= 11, "the parts are paced");
        rig.Run(1000);
        Assert.True(parts.SelectMany(part => part.Data.ToArray()).SequenceEqual(rig.States[20]), "the upload");
        Assert.True(parts.All(part => part.Turn == 20 && part.Size == voucher.Size && part.Hash.SameAs(voucher.Hash)), "each part names the snapshot");
    }

    public static void EndFollowsTheLastTurnAndTakesBackGuesses()
    {
        var rig = new RunnerRig(new RunnerOptions { Rollback = 10 }) { OneWayMs = 100 };
        rig.Run(2000);
        Assert.True(rig.Game.Turn > rig.Runner.Progress.Confirmed, "the game is ahead");
        rig.Tell(new End { Reason = "finished" });
        rig.Run(500);
        Assert.Equal("finished", ((End)rig.Events.Last()).Reason);
        Assert.True(rig.Game.Turn == rig.Truth.Turn && rig.Game.Hash == rig.Truth.Hash, "the game stands at the last turn");
    }

    public static void CatchingUpIsBoundedAndQuiet()
    {
        var rig = new RunnerRig();
        rig.Run(1000);
        rig.Outage(60000);
        int most = 0, before = rig.Game.Steps;
        rig.Heard.Clear();
        rig.OnFrame = () => { most = Math.Max(most, rig.Game.Steps - before); before = rig.Game.Steps; };
        rig.Run(1000);
        Assert.Equal(32, most, "the most steps in a frame");
        Assert.True(rig.Runner.Progress.Behind < 3 && rig.Heard.Count < 20, "it is level, and sent no flood");
    }

    public static void AHiddenGameSaysThatItIsIdle()
    {
        var rig = new RunnerRig(strict: true);
        rig.Run(1000);
        Assert.False(rig.Heard.OfType<Input>().Any(input => input.Idle), "a game in view is idle");
        rig.FrameMs = 1000;
        rig.Run(3000);
        Assert.True(rig.Heard.OfType<Input>().Last().Idle, "a hidden game is idle");
    }

    public static void AFailureIsFinal()
    {
        var rig = new RunnerRig(new RunnerOptions { From = new GameSnapshot { Turn = 5, State = new byte[8] } });
        Assert.Equal("turn 1 cannot follow turn 5", Assert.Throws<InvalidOperationException>(() => rig.Run(500)).Message);
        Assert.Throws<InvalidOperationException>(() => rig.Runner.Update(TimeSpan.FromSeconds(1)));
        Assert.Throws<FormatException>(() => new RunnerRig(new RunnerOptions { From = new GameSnapshot { Turn = 5, State = new byte[3] } }).Run(500));
    }

    public static void ALabelThatNoServerGivesIsRefused()
    {
        string good = RunnerRig.LabelOf();
        foreach (string label in new[] { "", "{}", "{\"douki\":1,\"tick_rate\":20}", good.Replace(":20", ":2000000000"), RunnerRig.LabelOf(false, -1) })
        {
            var rig = new RunnerRig { Welcome = { Label = label } };
            Assert.Equal("malformed", Assert.Throws<DoukiException>(() => new Runner(rig, start => rig.Game)).Code, label);
        }
    }

    public static void ALocalMatchIsPlayedByTheSameRunner()
    {
        var turns = new List<string>();
        var local = new LocalMatch(new LocalOptions
        {
            TickRate = 20,
            Players = new[] { new Player { Username = "ann" }, new Player { Username = "bot" } },
            Others = (turn, inputs) => { var bot = inputs.Add(); bot.Slot = 2; bot.Ops.Add().Append(9); },
        });
        var drawn = new Drawn();
        Start start = null;
        var runner = new Runner(local, given => { start = given; return new Tally(); }, new RunnerOptions
        {
            Confirmed = (turn, state) =>
            {
                turns.Add(Join(turn.Inputs.Select(input => input.Slot)));
                if (turn.Draws.Count > 0) drawn.CopyFrom(turn.Draws[0]);
            },
        });
        var events = new List<object>();
        for (int frame = 0; frame < 220; frame++)
        {
            if (frame == 50) runner.Queue(Op(1));
            if (frame == 60) Assert.True(local.Send(new Draw { Bound = 1000 }) && !local.Send(new Draw()), "only a draw with a bound is taken");
            if (frame == 200) local.Send(new Result());
            events.AddRange(runner.Update(TimeSpan.FromMilliseconds(10 * frame)));
        }
        Assert.True(turns.Count == 39 && turns.Count(slots => slots == "1,2") == 1 && turns.Count(slots => slots == "2") == 38, "the turns");
        Assert.Equal("1 ann,2 bot", Join(start.Players.Select(player => player.Slot + " " + player.Username)));
        Assert.True(Rng.Verify(start.Commitment.ToArray(), events.OfType<End>().Single().Secret.ToArray(), 1, 1000, drawn.Value), "the draw is fair");
        Assert.Equal(ConnectionState.Closed, ((Status)events.Last()).State);
    }

    public static void ASteadyFrameWithRollbackAllocatesNothing()
    {
        var held = new byte[2];
        var local = new LocalMatch(new LocalOptions
        {
            TickRate = 60,
            Others = (turn, inputs) => { var bot = inputs.Add(); bot.Slot = 2; bot.Ops.Add().Append((byte)(turn / 3)); },
        });
        var runner = new Runner(local, start => new Tally(500), new RunnerOptions { Rollback = 8, RepeatOps = true, Input = turn => held, Confirmed = (turn, state) => { } });
        long frame = 0;
        Assert.Equal(0, Assert.Allocated(1000, () =>
        {
            runner.Queue(held);
            runner.Update(new TimeSpan(frame++ * 166667));
        }), "the bytes");
        Assert.True(runner.Progress.Rollbacks > 300, "it rolled back");
    }

    public static void TheSyncTestNamesTheTurnThatDiffers()
    {
        var turns = Enumerable.Range(1, 30).Select(number => new Turn { Number = (uint)number }).ToList();
        var sound = new Tally();
        SyncTest.Run(sound, turns);
        Assert.Equal(30 + 36 + 22 * 8, sound.Steps, "the steps");
        var error = Assert.Throws<SyncException>(() => SyncTest.Run(new Tally { BreaksAt = 17, Breaks = 5 }, turns));
        Assert.True(error.Turn == 17 && error.Message.Contains("byte 4: 0x"), error.Message);
    }
}
