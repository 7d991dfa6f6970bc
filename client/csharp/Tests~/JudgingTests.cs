using System;
using System.Collections.Generic;
using Douki;
using Douki.Wire;

public static class JudgingTests
{
    sealed class Line : ISession
    {
        public readonly Queue<object> Events = new Queue<object>();
        public readonly List<string> Sent = new List<string>();

        public Welcome Welcome { get; } = new Welcome { Label = RunnerRig.LabelOf(false, 10) };

        public object Poll() => Events.Count > 0 ? Events.Dequeue() : null;

        public bool Send(IMessage message)
        {
            if (message is Douki.Wire.Checksum checksum) Sent.Add("checksum " + checksum.Turn);
            if (message is Snapshot snapshot) Sent.Add((snapshot.Data.Length == 0 ? "vouch " : "upload ") + snapshot.Turn);
            if (message is Result result) Sent.Add("result " + result.Data.Array[0]);
            return true;
        }

        public void AddTurns(uint first, uint last)
        {
            for (uint number = first; number <= last; number++) Events.Enqueue(new Turn { Number = number });
        }
    }

    public static void ARefereeChecksVouchesUploadsAndGivesItsResultOnce()
    {
        var line = new Line();
        var judging = new Judging(line, (start, label) => new Tally { EndsAt = 13 });
        line.Events.Enqueue(new Start());
        line.AddTurns(1, 10);
        line.Events.Enqueue(new SnapshotWanted { Turn = 10 });
        line.AddTurns(11, 20);
        line.Events.Enqueue(new Status { State = ConnectionState.Closed });
        while (judging.Step(0)) { }
        Assert.Equal("checksum 4,checksum 8,vouch 10,upload 10,checksum 12,result 13", string.Join(",", line.Sent));
        Assert.True(judging.Closed != null, "it saw the match close");
    }

    public static void ARefereeFarBehindOnlyShowsThatItLives()
    {
        var line = new Line { Welcome = { Turn = 5000 } };
        var judging = new Judging(line, (start, label) => new Tally());
        line.Events.Enqueue(new Start());
        line.Events.Enqueue(new GameSnapshot { Turn = 100, State = new byte[8] });
        line.AddTurns(101, 123);
        while (judging.Step(0)) { }
        judging.Step(Nanos.Second);
        judging.Step(5 * Nanos.Second);
        Assert.Equal("checksum 123", string.Join(",", line.Sent));
    }
}
