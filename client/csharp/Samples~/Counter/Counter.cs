using System;
using Douki;
using Douki.Wire;
using Generated;

/// <summary>A lockstep game whose state is one number. game.proto declares that, and the op that adds to it.</summary>
public class Counter : Count, IGame
{
    readonly Ops ops = new Ops();

    public void Step(Turn turn)
    {
        foreach (var sent in ops.In(turn))
            if (sent.Op is Add add) Total += Math.Min(add.Amount, 10);
    }
}
