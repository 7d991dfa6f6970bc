namespace Douki.Udp
{
    /// <summary>Integers in buffers: big-endian in packets, and little-endian in KCP's segments.</summary>
    internal static class Endian
    {
        public static uint Big(byte[] b, int at) => unchecked((uint)(b[at] << 24 | b[at + 1] << 16 | b[at + 2] << 8 | b[at + 3]));

        public static uint Little(byte[] b, int at) => unchecked((uint)(b[at + 3] << 24 | b[at + 2] << 16 | b[at + 1] << 8 | b[at]));

        public static void PutBig(byte[] b, int at, uint value)
        {
            for (int i = 0; i < 4; i++) b[at + i] = unchecked((byte)(value >> (24 - 8 * i)));
        }

        public static void PutLittle(byte[] b, int at, uint value)
        {
            for (int i = 0; i < 4; i++) b[at + i] = unchecked((byte)(value >> (8 * i)));
        }

        /// <summary>How far a lies after b, on a counter that wraps.</summary>
        public static int Minus(uint a, uint b) => unchecked((int)(a - b));
    }
}
