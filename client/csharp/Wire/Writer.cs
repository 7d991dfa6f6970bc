using Douki.Declared;

namespace Douki.Wire
{
    /// <summary>Appends protobuf's fields, for code that is written by hand.</summary>
    internal static class Writer
    {
        const int MaxNumberBytes = 15;

        public static void Int32(Bytes to, uint tag, int value)
        {
            byte[] b = Put.Room(to, to.Length, MaxNumberBytes);
            to.Length = Put.Int32(b, Put.UInt32(b, to.Length, tag), value);
        }

        public static void Bool(Bytes to, uint tag, bool value) => Int32(to, tag, value ? 1 : 0);

        public static void Double(Bytes to, uint tag, double value)
        {
            byte[] b = Put.Room(to, to.Length, MaxNumberBytes);
            to.Length = Put.Double(b, Put.UInt32(b, to.Length, tag), value);
        }

        public static void Bytes(Bytes to, uint tag, byte[] data, int offset, int count)
        {
            Int32(to, tag, count);
            to.Append(data, offset, count);
        }

        public static void String(Bytes to, uint tag, string value) => to.Length = Put.String(to, to.Length, tag, value);

        /// <summary>Opens a field whose length is not yet known, and gives what End needs.</summary>
        public static int Begin(Bytes to, uint tag) => to.Length = Put.Open(to, to.Length, tag);

        public static void End(Bytes to, int start) => to.Length = Put.Close(to, start, to.Length);
    }
}
