using System;
using System.Linq;
using Douki.Smooth;
using Douki.Wire;

public static class SmoothTests
{
    static readonly int[] Bounds = { -1000, -1000, 1000, 1000 };

    static TimeSpan Ms(int ms) => TimeSpan.FromMilliseconds(ms);

    static World Entering(uint tick, uint yaw = 0)
    {
        var update = new World { Tick = tick };
        update.Entered.Add().CopyFrom(new Entity { Id = 1, Yaw = yaw });
        return update;
    }

    public static void TheClockRunsEvenlyThroughJitter()
    {
        var buffer = new JitterBuffer(20);
        double before = 0;
        for (int ms = 0, tick = 1; ms < 10000; ms += 10)
        {
            for (; tick * 50 + tick % 3 * 20 <= ms; tick++) buffer.Arrived((uint)tick, Ms(ms));
            double now = buffer.Tick(Ms(ms));
            if (ms > 200) Assert.True(Math.Abs(now - before - 0.2) < 0.0161 && now <= tick - 1, "an even step behind the arrivals at " + ms);
            before = now;
        }
        Assert.Throws<ArgumentOutOfRangeException>(() => new JitterBuffer(0));
    }

    public static void AnEntityGlidesTurnsTheShortWayAndLeavesOnItsTick()
    {
        var view = new Interpolator();
        var update = Entering(1, 65000);
        view.Receive(update);
        update.Clear();
        update.Tick = 2;
        update.Moved.Add().CopyFrom(new Moved { Id = 1, X = 100, Z = 10, Yaw = 1000 });
        view.Receive(update);
        view.Receive(new World { Tick = 3, Left = { 1 } });
        Assert.Equal(0, view.At(0.9).Count, "the entities before");
        var halfway = view.At(1.5).Single();
        Assert.Equal("50 5 232 2", halfway.Position.X + " " + halfway.Z + " " + halfway.Yaw + " " + view.Shown);
        Assert.Equal(100, view.At(2.9).Single().Position.X, "the last place");
        Assert.Equal(0, view.At(3).Count, "the entities after");
    }

    public static void SteeringMovesAtOnceAndStopsAtAWall()
    {
        var predictor = new SteerPredictor(1, 20, 500, Bounds) { Walls = new Walls(new[] { WallsTests.Rectangle(150, -500, 20, 1000) }) };
        Assert.False(predictor.Placed, "it is placed");
        predictor.Receive(Entering(0), Ms(0));
        Assert.Equal(1u, predictor.Steer(1000, 0, Ms(100)).Seq);
        Assert.Equal(100, predictor.At(Ms(300)).X, "the place on the way");
        Assert.Equal(149, predictor.At(Ms(700)).X, "the place at the wall");
    }

    public static void ACorrectionKeepsLaterStepsAndIsEased()
    {
        var predictor = new MovePredictor(1);
        Assert.True(predictor.Move() == null, "there is no Move before the entity enters");
        predictor.Receive(Entering(1));
        predictor.Step(100, 0);
        uint seq = predictor.Move().Seq;
        predictor.Step(10, 0);
        predictor.Correct(new Correction { Seq = seq, X = 20 }, Ms(1000));
        Assert.Equal(30, predictor.Position.X, "the position");
        Assert.Equal(110, predictor.At(Ms(1000)).X, "the place at first");
        Assert.True(Math.Abs(predictor.At(Ms(1080)).X - 70) < 1e-9, "the error halves");
    }
}
