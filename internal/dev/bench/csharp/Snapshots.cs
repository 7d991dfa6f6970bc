using System;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.CompilerServices;
using Douki;
using Douki.Wire;
using Generated;

/// <summary>
/// Saves and loads 1,000 units, with generated code and by hand. For each round it prints the microseconds of both,
/// each the best of many short turns, and then the bytes of both.
/// </summary>
static class Snapshots
{
    const int Units = 1000, Turns = 200, Repeats = 20;

    static void Main(string[] args)
    {
        var generated = new Battle();
        var byHand = new HandBattle();
        var dice = new RngStream(1, 0);
        for (uint id = 1; id <= Units; id++)
        {
            Unit unit = generated.Units.Add();
            unit.Id = id;
            unit.Owner = 1 + dice.Below(8);
            unit.At = Place(ref dice);
            unit.Goal = Place(ref dice);
            unit.Speed = Num.Ratio(dice.Between(10, 50), 10);
            unit.Health = dice.Between(1, 200);
            unit.Stance = (Stance)dice.Below(2);
            byHand.Units[byHand.Count++] = new HandUnit
            {
                Id = id, Owner = unit.Owner, At = unit.At, Goal = unit.Goal, Speed = unit.Speed, Health = unit.Health, Stance = unit.Stance,
            };
        }
        Bytes first = new Bytes(), second = new Bytes();
        Action[] sides =
        {
            () => { first.Clear(); generated.Save(first); generated.Load(first); },
            () => { second.Clear(); byHand.Save(second); byHand.Load(second); },
        };
        for (int round = -3; round < int.Parse(args[0]); round++)
        {
            double[] best = { double.MaxValue, double.MaxValue };
            for (int turn = 0; turn < 2 * Turns; turn++) best[turn % 2] = Math.Min(best[turn % 2], Microseconds(sides[turn % 2]));
            if (round >= 0) Console.WriteLine(string.Format(CultureInfo.InvariantCulture, "{0} {1} {2} {3}", best[0], best[1], first.Length, second.Length));
        }
    }

    static Vec Place(ref RngStream dice) => new Vec(Num.Raw(dice.Between(-1 << 26, 1 << 26)), Num.Raw(dice.Between(-1 << 26, 1 << 26)));

    static double Microseconds(Action side)
    {
        long began = Stopwatch.GetTimestamp();
        for (int i = 0; i < Repeats; i++) side();
        return (Stopwatch.GetTimestamp() - began) * 1e6 / Stopwatch.Frequency / Repeats;
    }
}

sealed class HandUnit
{
    public uint Id, Owner;
    public Vec At, Goal;
    public Num Speed;
    public int Health;
    public Stance Stance;
}

/// <summary>
/// The same units as a careful programmer saves them: four bytes a number, no tags, no checks and no allocation.
/// Like generated code it does without Span, which is faster on .NET and six times slower on Mono.
/// </summary>
sealed class HandBattle
{
    const int UnitBytes = 36;

    public readonly HandUnit[] Units = new HandUnit[4096];
    public int Count;

    readonly byte[] b = new byte[4 + 4096 * UnitBytes];

    public void Save(Bytes state)
    {
        byte[] to = b;
        Write(to, 0, Count);
        int at = 4;
        for (int i = 0; i < Count; i++, at += UnitBytes)
        {
            HandUnit unit = Units[i];
            Write(to, at, (int)unit.Id);
            Write(to, at + 4, (int)unit.Owner);
            Write(to, at + 8, unit.At.X.Steps);
            Write(to, at + 12, unit.At.Y.Steps);
            Write(to, at + 16, unit.Goal.X.Steps);
            Write(to, at + 20, unit.Goal.Y.Steps);
            Write(to, at + 24, unit.Speed.Steps);
            Write(to, at + 28, unit.Health);
            Write(to, at + 32, (int)unit.Stance);
        }
        state.Append(to, 0, at);
    }

    public void Load(Bytes state)
    {
        byte[] from = state.Array;
        Count = Read(from, 0);
        for (int i = 0, at = 4; i < Count; i++, at += UnitBytes)
        {
            HandUnit unit = Units[i] ?? (Units[i] = new HandUnit());
            unit.Id = (uint)Read(from, at);
            unit.Owner = (uint)Read(from, at + 4);
            unit.At.X.Steps = Read(from, at + 8);
            unit.At.Y.Steps = Read(from, at + 12);
            unit.Goal.X.Steps = Read(from, at + 16);
            unit.Goal.Y.Steps = Read(from, at + 20);
            unit.Speed.Steps = Read(from, at + 24);
            unit.Health = Read(from, at + 28);
            unit.Stance = (Stance)Read(from, at + 32);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Write(byte[] to, int at, int value)
    {
        to[at] = (byte)value;
        to[at + 1] = (byte)(value >> 8);
        to[at + 2] = (byte)(value >> 16);
        to[at + 3] = (byte)(value >> 24);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Read(byte[] from, int at) => from[at] | from[at + 1] << 8 | from[at + 2] << 16 | from[at + 3] << 24;
}
