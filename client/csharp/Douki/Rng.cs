using System;
using System.Security.Cryptography;

namespace Douki
{
    /// <summary>Random numbers that every machine in a match agrees on, bit for bit with Go and TypeScript.</summary>
    public static class Rng
    {
        /// <summary>The frame-bound number in [0, 1). It is a ramp: each frame adds about 0.04, wrapped.</summary>
        public static double Frame(uint seed, uint frame)
        {
            const ulong period = 233280;
            return (double)((((ulong)seed + frame) * 9301 + 49297) % period) / period;
        }

        /// <summary>Philox4x32-10: replaces the four words of a counter with four random ones.</summary>
        public static void Philox(ref uint a, ref uint b, ref uint c, ref uint d, uint key0, uint key1)
        {
            unchecked
            {
                for (int round = 0; round < 10; round++)
                {
                    ulong first = 0xD2511F53UL * a, second = 0xCD9E8D57UL * c;
                    a = (uint)(second >> 32) ^ b ^ key0;
                    b = (uint)second;
                    c = (uint)(first >> 32) ^ d ^ key1;
                    d = (uint)first;
                    key0 += 0x9E3779B9;
                    key1 += 0xBB67AE85;
                }
            }
        }

        /// <summary>The SHA-256 of a match's secret, which the server publishes at the start.</summary>
        public static byte[] Commitment(byte[] secret)
        {
            using (var sha = SHA256.Create()) return sha.ComputeHash(secret);
        }

        /// <summary>The server's draw with this index, in [0, bound).</summary>
        public static uint Drawn(byte[] secret, uint index, uint bound)
        {
            CheckBound(bound);
            var message = new byte[8];
            for (int i = 0; i < 4; i++) message[7 - i] = (byte)((index >> (8 * i)) & 0xff);
            using (var hmac = new HMACSHA256(secret))
            {
                byte[] mac = hmac.ComputeHash(message);
                ulong first = 0;
                for (int i = 0; i < 8; i++) first = (first << 8) | mac[i];
                return (uint)(first % bound);
            }
        }

        /// <summary>Whether the secret is the one committed to, and gives this draw.</summary>
        public static bool Verify(byte[] commitment, byte[] secret, uint index, uint bound, uint value)
        {
            return secret.Length > 0 && bound > 0
                && Convert.ToBase64String(Commitment(secret)) == Convert.ToBase64String(commitment)
                && Drawn(secret, index, bound) == value;
        }

        internal static void CheckBound(uint bound)
        {
            if (bound == 0) throw new ArgumentOutOfRangeException(nameof(bound), "The bound is 0; it must be at least 1.");
        }
    }

    /// <summary>The shared-seed generator. All machines must draw in the same order. To save it, keep State.</summary>
    [Serializable]
    public sealed class Lcg
    {
        public uint State;

        public Lcg(uint seed) { State = seed; }

        /// <summary>Advances the generator and returns its new state.</summary>
        public uint NextUInt32() => State = unchecked(1664525 * State + 1013904223);

        /// <summary>The next number in [0, 1).</summary>
        public double NextDouble() => NextUInt32() / 4294967296.0;
    }
}
