using System;
using Douki;
using Douki.Wire;

/// <summary>The Game of internal/dev/toy, at its smallest size.</summary>
sealed class Toy : IGame
{
    const int DigestBytes = 4;

    readonly byte[] state = new byte[DigestBytes + 1];
    readonly Bytes input = new Bytes();

    public Toy(Start start) { PutDigest(start.Seed); }

    public static uint Sum(Bytes data)
    {
        var checksum = new Douki.Checksum();
        checksum.Add(data.ToArray());
        return checksum.Sum;
    }

    public void Step(Turn turn)
    {
        input.Set(state, 0, DigestBytes);
        turn.Encode(input);
        PutDigest(Sum(input));
        state[DigestBytes]++;
    }

    public void Save(Bytes to) => to.Set(state);

    public void Load(Bytes from)
    {
        if (from.Length != state.Length) throw new ArgumentException("the state is " + from.Length + " bytes, not " + state.Length);
        Array.Copy(from.Array, state, state.Length);
    }

    /// <summary>Changes the state as a bug would.</summary>
    public void Corrupt() => state[0]++;

    void PutDigest(uint digest)
    {
        for (int i = 0; i < DigestBytes; i++) state[i] = (byte)(digest >> (24 - 8 * i));
    }
}
