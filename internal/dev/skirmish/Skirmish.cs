using Douki;
using Douki.Wire;
using Generated;

/// <summary>The Game of skirmish.go.</summary>
public class Skirmish : Battle, IGame
{
    static readonly string[] Banners = { "\U0001F600", "\uFF5E", "a" };

    readonly Ops ops = new Ops();
    readonly Recruit recruiting = new Recruit();
    readonly March marching = new March();

    public Skirmish(Start start) { Dice.Seed = start.Seed; }

    public virtual void Step(Turn turn)
    {
        foreach (var sent in ops.In(turn))
        {
            if (sent.Op is Recruit recruit)
            {
                Unit unit = Units.Add();
                unit.Id = ++Recruits;
                unit.Owner = sent.Slot;
                unit.Speed = Num.Half;
                unit.Health = 100;
                Fame[recruit.Banner] += 1L << 53;
            }
            else if (sent.Op is March march)
            {
                foreach (Unit unit in Units)
                    if (unit.Owner == sent.Slot) unit.Goal = march.To;
            }
        }
        foreach (Unit unit in Units)
        {
            unit.At = unit.At.Toward(unit.Goal, unit.Speed);
            unit.Health -= (int)Dice.Below(3);
            unit.Stance = unit.At == unit.Goal ? Stance.Resting : Stance.Marching;
        }
        Units.RemoveAll(unit => unit.Health <= 0);
        foreach (var entry in Fame) Fame[entry.Key] += Dice.Below(1000);
    }

    public void Corrupt() => Recruits++;

    /// <summary>A bot's nth op.</summary>
    public byte[] Order(int n)
    {
        recruiting.Banner = Banners[n % 3];
        marching.To = new Vec(Num.Int(n % 7), Num.Int(-n % 5));
        return n % 2 == 0 ? recruiting.ToOp() : marching.ToOp();
    }
}
