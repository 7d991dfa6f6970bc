using Douki.Wire;

namespace Douki
{
    /// <summary>SHA-256, by FIPS 180-4. Mono's allocates for every hash, even through TryComputeHash, and a frame must not.</summary>
    internal sealed class Sha256
    {
        private static readonly uint[] First = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };

        private static readonly uint[] Rounds =
        {
            0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
            0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
            0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
            0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
            0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
            0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
            0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
            0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
        };

        private readonly uint[] sum = new uint[8], words = new uint[64];
        private readonly Bytes tail = new Bytes();

        /// <summary>Replaces the bytes of hash.</summary>
        public void Hash(Bytes data, Bytes hash)
        {
            First.CopyTo(sum, 0);
            int whole = data.Length & ~63;
            for (int at = 0; at < whole; at += 64) Mix(data.Array, at);
            tail.Clear();
            tail.Reserve(128);
            tail.Append(data.Array, whole, data.Length - whole);
            tail.Append(0x80);
            while (tail.Length % 64 != 56) tail.Append(0);
            for (int shift = 56; shift >= 0; shift -= 8) tail.Append(unchecked((byte)(8L * data.Length >> shift)));
            for (int at = 0; at < tail.Length; at += 64) Mix(tail.Array, at);
            hash.Clear();
            for (int i = 0; i < 32; i++) hash.Append(unchecked((byte)(sum[i / 4] >> 24 - 8 * (i % 4))));
        }

        private void Mix(byte[] block, int at)
        {
            unchecked
            {
                uint[] w = words, k = Rounds;
                for (int i = 0; i < 16; i++, at += 4) w[i] = (uint)(block[at] << 24 | block[at + 1] << 16 | block[at + 2] << 8 | block[at + 3]);
                for (int i = 16; i < 64; i++)
                {
                    uint x = w[i - 15], y = w[i - 2];
                    w[i] = w[i - 16] + (Rotate(x, 7) ^ Rotate(x, 18) ^ x >> 3) + w[i - 7] + (Rotate(y, 17) ^ Rotate(y, 19) ^ y >> 10);
                }
                uint a = sum[0], b = sum[1], c = sum[2], d = sum[3], e = sum[4], f = sum[5], g = sum[6], h = sum[7];
                for (int i = 0; i < 64; i++)
                {
                    uint t1 = h + (Rotate(e, 6) ^ Rotate(e, 11) ^ Rotate(e, 25)) + (e & f ^ ~e & g) + k[i] + w[i];
                    uint t2 = (Rotate(a, 2) ^ Rotate(a, 13) ^ Rotate(a, 22)) + (a & b ^ a & c ^ b & c);
                    h = g; g = f; f = e; e = d + t1; d = c; c = b; b = a; a = t1 + t2;
                }
                sum[0] += a; sum[1] += b; sum[2] += c; sum[3] += d; sum[4] += e; sum[5] += f; sum[6] += g; sum[7] += h;
            }
        }

        private static uint Rotate(uint x, int by) => x >> by | x << 32 - by;
    }
}
