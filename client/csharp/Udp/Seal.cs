using System;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text;

namespace Douki.Udp
{
    /// <summary>One direction's keys, in the suite of AES-256-CTR and HMAC-SHA256. Both primitives are the platform's.</summary>
    internal sealed class Seal : IDisposable
    {
        public const string Cipher = "aes-256-ctr-hmac-sha256";

        private const int BlockBytes = 16;

        // Mono's Aes.Create finds this class by name, so IL2CPP could strip it.
        private readonly Aes aes = new AesCryptoServiceProvider();
        private readonly ICryptoTransform block;
        private readonly HMACSHA256 mac;
        private readonly byte[] counters = new byte[Limits.MaxDatagramBytes], keystream = new byte[Limits.MaxDatagramBytes];

        /// <summary>Derives the keys of a sender, "client" or "server". They are the first two blocks of HKDF.</summary>
        public Seal(byte[] id, byte[] secret, string sender)
        {
            byte[] info = Encoding.ASCII.GetBytes("douki udp 1 " + sender + " " + Cipher);
            using (var extract = new HMACSHA256(id))
            using (var expand = new HMACSHA256(extract.ComputeHash(secret)))
            {
                byte[] aesKey = Expand(expand, new byte[0], info, 1);
                mac = new HMACSHA256(Expand(expand, aesKey, info, 2));
                // The platform has no counter mode. Its keystream is the counter blocks, each encrypted alone.
                aes.Mode = CipherMode.ECB;
                aes.Padding = PaddingMode.None;
                aes.Key = aesKey;
                block = aes.CreateEncryptor();
            }
        }

        /// <summary>Encrypts the packet from body to end in place, after its number, and appends the tag. Gives the datagram's length.</summary>
        public int Close(byte[] datagram, int body, int end)
        {
            Crypt(datagram, body, end);
            Buffer.BlockCopy(mac.ComputeHash(datagram, 0, end), 0, datagram, end, Limits.TagBytes);
            return end + Limits.TagBytes;
        }

        /// <summary>Decrypts the packet from body to end in place, if the tag after it is right.</summary>
        public bool Open(byte[] datagram, int body, int end)
        {
            if (!IsTag(mac.ComputeHash(datagram, 0, end), datagram, end)) return false;
            Crypt(datagram, body, end);
            return true;
        }

        public void Dispose()
        {
            block.Dispose();
            aes.Dispose();
            mac.Dispose();
        }

        private static byte[] Expand(HMACSHA256 expand, byte[] previous, byte[] info, byte number)
        {
            var input = new byte[previous.Length + info.Length + 1];
            previous.CopyTo(input, 0);
            info.CopyTo(input, previous.Length);
            input[input.Length - 1] = number;
            return expand.ComputeHash(input);
        }

        // It takes the same time wherever the two differ.
        [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
        private static bool IsTag(byte[] sum, byte[] datagram, int at)
        {
            int difference = 0;
            for (int i = 0; i < Limits.TagBytes; i++) difference |= sum[i] ^ datagram[at + i];
            return difference == 0;
        }

        private void Crypt(byte[] datagram, int body, int end)
        {
            uint number = Endian.Big(datagram, body - Limits.NumberBytes);
            int size = 0;
            for (; size < end - body; size += BlockBytes)
            {
                Endian.PutBig(counters, size + 8, number);
                Endian.PutBig(counters, size + 12, (uint)(size / BlockBytes));
            }
            if (block.TransformBlock(counters, 0, size, keystream, 0) != size) throw new CryptographicException("AES held a block back");
            for (int i = body; i < end; i++) datagram[i] ^= keystream[i - body];
        }
    }
}
