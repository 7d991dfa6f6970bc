using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Douki.Smooth;
using Douki.Wire;

/// <summary>Makes the calls that smooth_test.go lists, and prints what is drawn.</summary>
public sealed class Screen
{
    readonly JitterBuffer buffer = new JitterBuffer(20);
    readonly Interpolator view = new Interpolator();
    readonly SteerPredictor steer = new SteerPredictor(1, 20, 500, new[] { -300, -300, 300, 300 });
    readonly MovePredictor move = new MovePredictor(1);
    readonly World update = new World();

    Screen(bool walled)
    {
        var wall = new Wall { Points = new[] { new[] { 40, -200 }, new[] { 90, 10 }, new[] { 30, 200 } }, Height = 50 };
        var gate = new Wall { Points = new[] { new[] { -200, 0 }, new[] { 0, 30 } }, Door = "gate" };
        if (walled) steer.Walls = move.Walls = new Walls(new[] { wall, gate });
    }

    public static void Main()
    {
        Screen screen = null;
        for (string line; (line = Console.ReadLine()) != null;)
        {
            string[] words = line.Split(' ');
            Func<int, int> number = index => int.Parse(words[index], CultureInfo.InvariantCulture);
            var now = TimeSpan.FromMilliseconds(number(1));
            if (words[0] == "begin") screen = new Screen(number(2) == 1);
            if (words[0] == "world") screen.Receive(Convert.FromBase64String(words[2]), now);
            if (words[0] == "act") screen.Act(number(2), number(3), now);
            if (words[0] == "correct") screen.Correct(new Correction { Seq = (uint)number(2), X = number(3), Y = number(4), Z = number(5), Epoch = (uint)number(6) }, now);
            if (words[0] == "draw") screen.Draw(number(2) / 64.0, now);
        }
    }

    static void Print(params double[] row) => Console.WriteLine(string.Join(" ", row.Select(value => value.ToString("R", CultureInfo.InvariantCulture))));

    void Receive(byte[] raw, TimeSpan now)
    {
        if (!update.Decode(raw, 0, raw.Length)) throw new FormatException("not a World");
        buffer.Arrived(update.Tick, now);
        view.Receive(update);
        steer.Receive(update, now);
        move.Receive(update);
    }

    void Act(int dx, int dy, TimeSpan now)
    {
        uint seq = steer.Steer(dx, dy, now).Seq;
        if (dx % 8 == 0) steer.Dash(dy, dx, 4, now);
        move.Step(dx / 16.0, dy / 16.0);
        Move sent = move.Move() ?? new Move();
        Print(seq, sent.Seq, sent.X, sent.Y, sent.Z, sent.Yaw, sent.Epoch ?? 0);
    }

    void Correct(Correction correction, TimeSpan now)
    {
        steer.Correct(correction, now);
        move.Correct(correction, now);
    }

    void Draw(double tick, TimeSpan now)
    {
        Point steered = steer.At(now), moved = move.At(now);
        var row = new List<double> { buffer.Tick(now), steered.X, steered.Y, moved.X, moved.Y, move.Speed ?? 0 };
        foreach (ShownEntity e in view.At(tick))
        {
            row.AddRange(new[] { e.Id, e.Kind, e.Slot, e.State.Array[0], e.Position.X, e.Position.Y, e.Z, e.Yaw, view.ShownFor(e.Id) });
        }
        row.Add(view.Shown);
        Print(row.ToArray());
    }
}
