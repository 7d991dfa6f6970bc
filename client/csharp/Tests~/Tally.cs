using System;
using Douki;
using Douki.Wire;

/// <summary>A game whose state is its turn and a hash of every input so far.</summary>
public sealed class Tally : IReferee
{
    readonly byte[] padding;
    public uint Turn, Hash, EndsAt = uint.MaxValue;
    public int Steps;

    /// <summary>A turn in which it goes wrong, and how many times it does.</summary>
    public uint BreaksAt;
    public int Breaks;

    public Tally(int padding = 0) { this.padding = new byte[padding]; }

    public void Step(Turn turn)
    {
        Steps++;
        Turn = turn.Number;
        Hash = Hash * 31 + Turn;
        foreach (var input in turn.Inputs)
            foreach (var op in input.Ops)
                for (int i = 0; i < op.Length; i++) Hash = Hash * 31 + input.Slot + op.Array[i];
        if (Turn == BreaksAt && Breaks-- > 0) Hash++;
    }

    public void Save(Bytes state)
    {
        for (int shift = 0; shift < 64; shift += 8) state.Append((byte)(((ulong)Hash << 32 | Turn) >> shift));
        state.Append(padding, 0, padding.Length);
    }

    public void Load(Bytes state)
    {
        if (state.Length != 8 + padding.Length) throw new FormatException("not a tally");
        Turn = BitConverter.ToUInt32(state.Array, 0);
        Hash = BitConverter.ToUInt32(state.Array, 4);
    }

    public byte[] Result() => Turn >= EndsAt ? BitConverter.GetBytes(EndsAt) : null;
}
