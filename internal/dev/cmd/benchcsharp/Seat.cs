using System;
using Douki;
using Douki.Smooth;
using Douki.Wire;

/// <summary>A player who changes buttons, circles beside a wall, and draws everyone in sight.</summary>
public sealed class Seat
{
    readonly Match match;
    readonly bool udp;
    readonly Runner runner;
    readonly JitterBuffer buffer;
    readonly Interpolator view = new Interpolator();
    readonly MovePredictor move;
    readonly SteerPredictor steer;
    readonly byte[] buttons = new byte[2];
    RunnerProgress from;
    int frames, worlds, drawn;

    public Seat(Match match, bool udp)
    {
        this.match = match;
        this.udp = udp;
        var config = MatchConfig.Parse(match.Welcome.Label);
        var walls = new Walls(new[] { new Wall { Points = new[] { new[] { 520, 0 }, new[] { 540, 0 }, new[] { 540, 2000 }, new[] { 520, 2000 } } } });
        buffer = new JitterBuffer(config.TickRate);
        if (config.Lockstep == null)
        {
            steer = new SteerPredictor(match.Welcome.Entity, config.TickRate, config.World.MaxSpeed, config.World.Bounds) { Walls = walls };
            return;
        }
        move = new MovePredictor(match.Welcome.Entity) { Walls = walls };
        runner = new Runner(match, start => new Tally(1000), new RunnerOptions { Rollback = 8, RepeatOps = true, Input = Buttons, Confirmed = (turn, state) => Confirmed = turn.Number });
    }

    public uint Confirmed { get; private set; }

    public void BeginCounting()
    {
        worlds = drawn = 0;
        if (runner != null) from = runner.Progress;
    }

    public void Frame(TimeSpan now)
    {
        if (runner != null)
        {
            foreach (object next in runner.Update(now)) Handle(next, now);
        }
        else
        {
            for (object next; (next = match.Poll()) != null;) Handle(next, now);
        }
        Act(now);
        drawn += view.At(buffer.Tick(now)).Count;
        move?.At(now);
        steer?.At(now);
    }

    /// <summary>Leaves the match, and says what was measured. It throws if that was not real play.</summary>
    public string Finish()
    {
        string summary = $"{(match.OnUdp ? "UDP" : "WebSocket")}: {worlds} worlds, {drawn} entities drawn";
        int rollbacks = runner == null ? 0 : runner.Progress.Rollbacks - from.Rollbacks;
        if (runner != null) summary += $", {Confirmed - from.Confirmed} turns, {rollbacks} rollbacks";
        if (match.OnUdp != udp || worlds == 0 || drawn == 0 || (runner != null && rollbacks == 0)) throw new InvalidOperationException("too little happened. " + summary);
        match.Dispose();
        return summary;
    }

    byte[] Buttons(uint turn)
    {
        buttons[0] = (byte)(turn / 5);
        return buttons;
    }

    void Act(TimeSpan now)
    {
        double dx = Math.Cos(++frames / 30.0), dy = Math.Sin(frames / 30.0);
        move?.Step(2 * dx, 2 * dy);
        if (frames % 2 == 0 && move != null && move.Placed) match.Send(move.Move());
        if (frames % 6 == 0 && steer != null && steer.Placed) match.Send(steer.Steer((int)(300 * dx), (int)(300 * dy), now));
        if (frames % 20 == 0) runner?.Queue(buttons);
    }

    void Handle(object next, TimeSpan now)
    {
        if (next is World world)
        {
            worlds++;
            buffer.Arrived(world.Tick, now);
            view.Receive(world);
            move?.Receive(world);
            steer?.Receive(world, now);
        }
        if (next is Correction correction)
        {
            move?.Correct(correction, now);
            steer?.Correct(correction, now);
        }
        if (next is Desync || next is Status || next is Fault) throw new InvalidOperationException("the match was disturbed by a " + next);
    }
}
