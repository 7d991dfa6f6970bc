namespace Douki.Udp
{
    /// <summary>Which of the server's datagram numbers have been seen.</summary>
    internal sealed class ReplayWindow
    {
        private const int Size = 64;

        private ulong seen; // Bit n stands for the number Highest - n.

        public uint Highest { get; private set; }

        public bool IsNew(uint number) => number > Highest || Highest - number < Size && (seen >> (int)(Highest - number) & 1) == 0;

        public void Remember(uint number)
        {
            if (number > Highest)
            {
                seen = number - Highest < Size ? seen << (int)(number - Highest) : 0;
                Highest = number;
            }
            seen |= 1UL << (int)(Highest - number);
        }
    }
}
