namespace Douki
{
    /// <summary>Sums up a game's state: 32-bit FNV-1a of all that is added, with integers as four little-endian bytes.</summary>
    public sealed class Checksum
    {
        /// <summary>The checksum of what has been added so far.</summary>
        public uint Sum { get; private set; } = 0x811c9dc5;

        public void Add(uint value)
        {
            for (int shift = 0; shift < 32; shift += 8) AddByte((value >> shift) & 0xff);
        }

        public void Add(int value) => Add(unchecked((uint)value));

        public void Add(Num value) => Add(value.Steps);

        public void Add(Vec value)
        {
            Add(value.X);
            Add(value.Y);
        }

        /// <summary>Adds bytes as they are, without their length.</summary>
        public void Add(byte[] data)
        {
            foreach (byte value in data) AddByte(value);
        }

        private void AddByte(uint value) => Sum = unchecked((Sum ^ value) * 0x01000193);
    }
}
