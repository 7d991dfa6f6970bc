using Douki;
using Douki.Wire;

/// <summary>A lockstep game whose state is one number. Each op is a byte to add to it.</summary>
public sealed class Counter : IGame
{
    public int Total;

    public void Step(Turn turn)
    {
        foreach (var input in turn.Inputs)
            foreach (var op in input.Ops)
                if (op.Length == 1) Total += op.Array[0];
    }

    public void Save(Bytes state)
    {
        for (int i = 0; i < 4; i++) state.Append((byte)(Total >> 8 * i));
    }

    public void Load(Bytes state) => Total = Read(state);

    public static int Read(Bytes state) => state.Array[0] | state.Array[1] << 8 | state.Array[2] << 16 | state.Array[3] << 24;
}
