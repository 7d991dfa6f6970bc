using System.Buffers.Binary;
using System.Security.Cryptography;
using Douki.Wire;

namespace Douki.Rules;

/// <summary>Draws from an exchange's secret seed, as docs/workers.md lays down.</summary>
internal sealed class SecretRandom() : Random(0)
{
    private const int SeedBytes = 16, NumbersInBlock = 8;

    private readonly byte[] input = new byte[SeedBytes + 4], block = new byte[SHA256.HashSizeInBytes];
    private int drawn;

    public void Reseed(Bytes seed)
    {
        seed.AsSpan().CopyTo(input);
        drawn = 0;
    }

    public override int Next() => Next(int.MaxValue);

    public override int Next(int maxValue) => Next(0, maxValue);

    public override int Next(int minValue, int maxValue)
    {
        ArgumentOutOfRangeException.ThrowIfLessThan(maxValue, minValue);
        return (int)(minValue + (long)(Sample() * ((long)maxValue - minValue)));
    }

    public override double NextDouble() => Sample();

    public override void NextBytes(byte[] buffer) => NextBytes(buffer.AsSpan());

    public override void NextBytes(Span<byte> buffer)
    {
        foreach (ref byte b in buffer) b = (byte)Next(256);
    }

    protected override double Sample()
    {
        if (drawn % NumbersInBlock == 0)
        {
            BinaryPrimitives.WriteInt32LittleEndian(input.AsSpan(SeedBytes), drawn / NumbersInBlock);
            SHA256.HashData(input, block);
        }
        return BinaryPrimitives.ReadUInt32LittleEndian(block.AsSpan(4 * (drawn++ % NumbersInBlock))) / (double)(1L << 32);
    }
}
