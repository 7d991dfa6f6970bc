using System;
using Douki;
using Douki.Smooth;
using Douki.Wire;
using Generated;

/// <summary>A player of declared games, who gives orders in the turns, and circles in the world, changes hats and draws everyone in sight.</summary>
public sealed class Seat
{
    static readonly string[] Hats = { "fez", "beret" };
    static readonly byte[][] Orders = { new Recruit { Banner = "a" }.ToOp(), new March { To = new Vec(Num.Int(9), Num.Int(4)) }.ToOp(), new March().ToOp() };

    readonly JoinOptions path;
    readonly Runner runner;
    readonly WorldView view;
    readonly Shopper own = new Shopper();
    RunnerProgress from;
    int frames, drawn, changes, sales;

    public Seat(Match match, JoinOptions path, uint rollback)
    {
        Match = match;
        this.path = path;
        var config = MatchConfig.Parse(match.Welcome.Label);
        if (config.Lockstep != null)
        {
            runner = new Runner(match, start => new Skirmish(start), rollback == 0 ? null : new RunnerOptions { Rollback = rollback, Input = turn => Orders[1 + turn / 5 % 2] });
        }
        if (config.World == null) return;
        view = new WorldView(match, new Schema());
        view.OnChange<Shopper>("hat", (entity, old, now) => changes++);
        view.Received += Check;
        match.OnEvent<Sale>(new Schema(), (e, sale) => sales++);
    }

    public Match Match { get; }

    /// <summary>The bytes since counting began.</summary>
    public long Allocated { get; private set; }

    public void BeginCounting()
    {
        Allocated = 0;
        drawn = changes = sales = 0;
        if (runner != null) from = runner.Progress;
    }

    /// <summary>Plays a frame, and gives the bytes that it allocated.</summary>
    public long CountFrame(TimeSpan now)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        Frame(now);
        long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
        Allocated += bytes;
        return bytes;
    }

    void Frame(TimeSpan now)
    {
        frames++;
        if (runner != null)
        {
            foreach (object e in runner.Update(now))
            {
                Check(e);
                view?.Receive(e, now);
            }
            if (frames % 20 == 0) runner.Queue(Orders[0]);
        }
        if (view == null) return;
        foreach (ShownEntity entity in runner != null ? view.Draw(now) : view.Update(now)) drawn += entity.As<Shopper>().Hat.Length > 0 ? 1 : 0;
        view.Steer(Math.Cos(frames / 30.0), Math.Sin(frames / 30.0));
        own.Hat = Hats[frames / 15 % 2];
        if (frames % 15 == 0) Match.SetState(own);
    }

    /// <summary>Leaves the match, and says what was measured. It throws if that was not real play.</summary>
    public string Finish()
    {
        uint turns = runner == null ? 0 : runner.Progress.Confirmed - from.Confirmed;
        int rollbacks = runner == null ? 0 : runner.Progress.Rollbacks - from.Rollbacks;
        string taken = Match.OnUdp ? "UDP" : Match.OnDoukiSocket ? "Douki's socket" : "Nakama's socket";
        string wanted = path.Udp ? "UDP" : path.NakamaSocket ? "Nakama's socket" : "Douki's socket";
        string summary = $"{taken}: {turns} turns, {rollbacks} rollbacks, {drawn} entities drawn, {changes} changes, {sales} events, {Allocated} bytes";
        bool played = runner == null ? sales > 0 : turns > 0 && (runner.Rollback == 0 || rollbacks > 0);
        if (taken != wanted || !played || view != null && (drawn == 0 || changes == 0)) throw new InvalidOperationException("too little happened. " + summary);
        Match.Dispose();
        return summary;
    }

    static void Check(object e)
    {
        if (e is Desync || e is Status || e is Fault) throw new InvalidOperationException("the match was disturbed by a " + e);
    }
}
