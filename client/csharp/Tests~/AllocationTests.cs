using System;
using System.Linq;
using Douki;
using Douki.Wire;

public static class AllocationTests
{
    public static void OurHashIsSha256()
    {
        var random = new Random(1);
        var ours = new Sha256();
        Bytes data = new Bytes(), hash = new Bytes();
        foreach (int length in Enumerable.Range(0, 200).Concat(new[] { 2 << 20 }))
        {
            var bytes = new byte[length];
            random.NextBytes(bytes);
            data.Set(bytes);
            ours.Hash(data, hash);
            using (var theirs = System.Security.Cryptography.SHA256.Create()) Assert.True(theirs.ComputeHash(bytes).SequenceEqual(hash.ToArray()), "the hash of " + length + " bytes");
        }
    }

    public static void VouchingForAStateOfChangingSizeAllocatesNothing()
    {
        using (var nakama = new FakeNakama())
        {
            var voucher = new Voucher(nakama.Join());
            nakama.Last.Sent = null;
            var memory = new byte[1200];
            var state = new Bytes();
            state.Set(memory);
            uint turn = 0;
            // The warm-up is too short to fill any of the voucher's rings.
            Assert.Equal(0L, Assert.Allocated(2, () =>
            {
                state.Set(memory, 0, 1000 + 50 * (int)++turn);
                voucher.Check(turn, state);
                voucher.Vouch(turn, state);
            }));
        }
    }
}
