using System;
using Douki;
using Douki.Wire;

public static class PlaybackTests
{
    static Recording Recorded(uint turns)
    {
        var recording = new Recording { Label = RunnerRig.LabelOf(), Start = new Start(), End = new End() };
        for (uint number = 1; number <= turns; number++) recording.Turns.Add(new Turn { Number = number });
        return recording;
    }

    public static void ItPlaysPausesRewindsAndSeeks()
    {
        var recording = Recorded(1000);
        var game = new Tally();
        var playback = new Playback(recording, start => game);
        var now = TimeSpan.FromSeconds(7);
        Action<int, uint> after = (ms, want) =>
        {
            playback.Update(now += TimeSpan.FromMilliseconds(ms));
            var truth = new Tally();
            recording.Turns.GetRange(0, (int)want).ForEach(truth.Step);
            Assert.Equal(want, playback.Turn, "the turn");
            Assert.Equal(truth.Hash, game.Hash, "the state");
        };
        after(0, 0);
        after(1025, 21);
        Assert.Equal(0.5, playback.Fraction, "the fraction");
        playback.Paused = true;
        after(1000, 21);
        playback.Paused = false;
        playback.Speed = -0.5;
        after(1000, 11);
        playback.Seek(500);
        after(16, 211);
        Assert.True(playback.Seeking, "a long seek takes several frames");
        after(16, 411);
        after(16, 500);
        int steps = game.Steps;
        playback.Seek(350);
        after(16, 350);
        Assert.Equal(50, game.Steps - steps, "the steps from a keyframe");
        playback.Speed = double.NaN;
        after(16, 350);
    }

    public static void ARecordingIsJudgedInOneCall()
    {
        var game = new Tally { EndsAt = 40 };
        Assert.Equal(40, Playback.Judge(Recorded(50), (start, label) => game)[0], "the result");
        Assert.Equal(40, game.Steps, "the steps");
        Assert.True(Playback.Judge(Recorded(39), (start, label) => new Tally { EndsAt = 40 }) == null, "an unfinished game has no result");
        var gapped = Recorded(50);
        gapped.Turns.RemoveAt(3);
        Assert.Throws<InvalidOperationException>(() => Playback.Judge(gapped, (start, label) => new Tally()));
        Assert.Throws<DoukiException>(() => new Playback(gapped, start => new Tally()));
    }
}
