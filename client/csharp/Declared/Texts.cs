using System;
using System.Collections.Generic;
using System.Text;

namespace Douki.Declared
{
    /// <summary>Remembers the strings that a thread has decoded, so that loading a state again allocates none.</summary>
    internal static class Texts
    {
        // About the bytes that are remembered before starting afresh: more than any one state holds.
        const int MaxWeight = 4 << 20, EntryWeight = 16;

        static readonly Encoding StrictUtf8 = new UTF8Encoding(false, true);

        [ThreadStatic] static Dictionary<ulong, string> known;
        [ThreadStatic] static char[] scratch;
        [ThreadStatic] static int weight;

        /// <summary>Gives null for bytes that are not UTF-8.</summary>
        public static string Of(byte[] data, int offset, int count)
        {
            if (scratch == null || scratch.Length <= count) scratch = new char[2 * count + 64];
            char[] chars = scratch;
            int length;
            try
            {
                length = StrictUtf8.GetChars(data, offset, count, chars, 0);
            }
            catch (ArgumentException)
            {
                return null;
            }
            ulong hash = 0xcbf29ce484222325;
            for (int i = 0; i < length; i++) hash = unchecked((hash ^ chars[i]) * 0x100000001b3);
            if (known == null || weight > MaxWeight)
            {
                known = new Dictionary<ulong, string>();
                weight = 0;
            }
            bool same = known.TryGetValue(hash, out string text) && text.Length == length;
            for (int i = 0; same && i < length; i++) same = text[i] == chars[i];
            if (same) return text;
            weight += count + EntryWeight;
            return known[hash] = new string(chars, 0, length);
        }
    }
}
