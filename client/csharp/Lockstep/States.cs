using Douki.Wire;

namespace Douki
{
    /// <summary>What is done with saved states.</summary>
    internal static class States
    {
        public static void Save(IGame game, Bytes into)
        {
            into.Clear();
            game.Save(into);
        }

        public static Bytes Of(byte[] data)
        {
            var bytes = new Bytes();
            bytes.Set(data);
            return bytes;
        }

        /// <summary>The value that is reported for a state: what a new <see cref="Checksum"/> gives for its bytes.</summary>
        public static uint Sum(Bytes state)
        {
            uint sum = 0x811c9dc5;
            byte[] data = state.Array;
            for (int i = 0, length = state.Length; i < length; i++) sum = unchecked((sum ^ data[i]) * 0x01000193);
            return sum;
        }
    }
}
