using System;
using System.IO;
using System.Linq;
using System.Text;
using Douki.Declared;
using Douki.Wire;

namespace Douki
{
    /// <summary>Why a replay file cannot be read.</summary>
    public sealed class ReplayException : Exception
    {
        internal ReplayException(string code, string message, Recording partial = null) : base(message)
        {
            Code = code;
            Partial = partial;
        }

        /// <summary>not_replay, version, truncated, damaged or too_large.</summary>
        public string Code { get; }

        /// <summary>The good turns and frames before the fault, with no End. It is null unless the file got as far as its Start.</summary>
        public Recording Partial { get; }
    }

    /// <summary>Reads and writes replay files, whose format docs/replays.md gives.</summary>
    public sealed class ReplayFile
    {
        const string Magic = "DOUKIRPL";
        const int HeaderBytes = 12, MaxRecordBytes = 8 << 20;
        // A file has the first version that can hold it.
        const uint TurnsVersion = 1, FramesVersion = 2;
        // So many turns or frames share a block, which is the most that a cut can take with it.
        const int BlockRecords = 16;

        static readonly Encoding Utf8 = new UTF8Encoding(false, true);
        static readonly uint[] Castagnoli = Enumerable.Range(0, 256)
            .Select(b => Enumerable.Range(0, 8).Aggregate((uint)b, (sum, _) => sum >> 1 ^ (sum & 1) * 0x82f63b78)).ToArray();

        readonly Recording match = new Recording { Label = null };
        readonly Bytes held = new Bytes(); // Records that are not yet whole, or not yet in a block.
        uint version, checksum;
        End end;

        ReplayFile() { }

        Recording Partial => match.Start == null ? null : match;

        string Place =>
            end != null ? "after its End" :
            match.Frames.Count > 0 ? "after tick " + match.Frames.Last().Tick :
            match.Turns.Count > 0 ? "after turn " + match.Turns.Count : "before its first turn";

        /// <summary>Reads a whole file. <paramref name="maxBytes"/> bounds its content once that is decompressed.</summary>
        /// <exception cref="ReplayException">It is of another kind or version, cut off, damaged or too large.</exception>
        public static Recording Read(byte[] file, long maxBytes = 256 << 20)
        {
            var reader = new ReplayFile { version = VersionOf(file) };
            try
            {
                reader.ReadBlocks(new ByteRun(file, HeaderBytes, file.Length - HeaderBytes), maxBytes);
            }
            catch (Exception bad) when (bad is FormatException || bad is ArgumentException || bad is EndOfStreamException)
            {
                bool isCut = bad is EndOfStreamException;
                if (isCut && reader.end == null) throw new ReplayException("truncated", "the replay is cut off " + reader.Place, reader.Partial);
                string why = isCut ? "the file does not stop there" : bad.Message;
                throw new ReplayException("damaged", "the replay is damaged " + reader.Place + ": " + why, reader.Partial);
            }
            reader.match.End = reader.end;
            return reader.match;
        }

        /// <summary>Gives a recording's file, which is not compressed.</summary>
        /// <exception cref="ArgumentException">It lacks Start or End, or its turns or frames are out of order.</exception>
        public static byte[] Write(Recording match)
        {
            if (match.Start == null || match.End == null) throw new ArgumentException("a replay needs a Start and an End");
            var writer = new ReplayFile();
            var file = new Bytes();
            file.Set(Utf8.GetBytes(Magic));
            AppendWord(file, match.Frames.Count > 0 ? FramesVersion : TurnsVersion);
            Zstd.Begin(file);
            Action<char, byte[], bool> write = (kind, payload, endsBlock) =>
            {
                writer.AddRecord(kind, payload);
                if (!endsBlock) return;
                Zstd.Store(file, writer.held, kind == 'E');
                writer.held.Clear();
            };
            write('L', Utf8.GetBytes(match.Label), false);
            write('S', match.Start.Encode(), true);
            for (int i = 0; i < match.Turns.Count; i++)
                write('T', Checked(match.Turns[i], i).Encode(), (i + 1) % BlockRecords == 0 || i + 1 == match.Turns.Count);
            for (int i = 0; i < match.Frames.Count; i++)
                write('F', Checked(match.Frames[i], match.Frames.ElementAtOrDefault(i - 1)).Encode(), (i + 1) % BlockRecords == 0 || i + 1 == match.Frames.Count);
            write('E', match.End.Encode(), true);
            return file.ToArray();
        }

        static uint VersionOf(byte[] file)
        {
            if (file.Length == 0) throw new ReplayException("not_replay", "not a Douki replay file: it is empty");
            if (Magic.Where((letter, i) => i < file.Length && file[i] != letter).Any())
                throw new ReplayException("not_replay", "not a Douki replay file: it does not begin with " + Magic);
            if (file.Length < HeaderBytes) throw new ReplayException("truncated", "the replay is cut off in its header");
            uint version = WordAt(file, Magic.Length);
            if (version >= TurnsVersion && version <= FramesVersion) return version;
            throw new ReplayException("version",
                "unknown replay format version " + version + ": this Douki reads up to version " + FramesVersion + ", and a later version needs a newer Douki");
        }

        static uint WordAt(byte[] b, int at) => (uint)b[at] << 24 | (uint)b[at + 1] << 16 | (uint)b[at + 2] << 8 | b[at + 3];

        static void AppendWord(Bytes to, uint word)
        {
            for (int shift = 24; shift >= 0; shift -= 8) to.Append((byte)(word >> shift & 0xff));
        }

        static Turn Checked(Turn turn, int before)
        {
            if (turn.Number != before + 1) throw new ArgumentException("turn " + turn.Number + " is where turn " + (before + 1) + " belongs");
            if (turn.HasPackedInputs) throw new ArgumentException("a turn has packed inputs; a replay holds them unpacked");
            return turn;
        }

        static Frame Checked(Frame frame, Frame before)
        {
            if (frame.Tick <= (before?.Tick ?? 0)) throw new ArgumentException("a frame of tick " + frame.Tick + " follows tick " + (before?.Tick ?? 0));
            if (before == null && !frame.Keyframe) throw new ArgumentException("the first frame is no keyframe");
            return frame;
        }

        static int CheckedSize(ulong size) =>
            size <= MaxRecordBytes ? (int)size : throw new ArgumentException("a record of " + size + " bytes is over the limit of " + MaxRecordBytes);

        /// <summary>Goes on with the CRC-32C over a part of what is held.</summary>
        uint Sum(int from, int to)
        {
            uint sum = ~checksum;
            for (int at = from; at < to; at++) sum = Castagnoli[(sum ^ held.Array[at]) & 0xff] ^ sum >> 8;
            return checksum = ~sum;
        }

        void AddRecord(char kind, byte[] payload)
        {
            int from = held.Length;
            Writer.Bytes(held, kind, payload, 0, CheckedSize((ulong)payload.Length));
            AppendWord(held, Sum(from, held.Length));
        }

        void ReadBlocks(ByteRun stream, long maxBytes)
        {
            long total = 0;
            foreach (ByteRun block in Zstd.Decompress(stream))
            {
                if ((total += block.Left) > maxBytes) throw new ReplayException("too_large", "the replay holds more than " + maxBytes + " bytes", Partial);
                held.Append(block.Array, block.At, block.Left);
                int used = 0;
                while (ReadRecord(ref used)) { }
                if (used > 0) held.Set(held.Array, used, held.Length - used);
            }
            if (held.Length > 0) throw new FormatException("a record is longer than all that follows");
            if (end == null) throw new EndOfStreamException();
        }

        /// <summary>Gives false if not all of the record is here.</summary>
        bool ReadRecord(ref int from)
        {
            if (held.Length - from < 6) return false;
            int at = Get.UInt64(held.Array, from + 1, from + 5, out ulong length);
            if (at == Get.Failed) throw new FormatException("a record's length is malformed");
            int size = CheckedSize(length);
            if (at + size + 4 > held.Length) return false;
            if (Sum(from, at + size) != WordAt(held.Array, at + size)) throw new FormatException("bad checksum");
            Take((char)held.Array[from], at, size);
            from = at + size + 4;
            return true;
        }

        void Take(char kind, int at, int size)
        {
            bool isOpen = match.Start != null && end == null;
            if (kind == 'L' && match.Label == null) match.Label = Utf8.GetString(held.Array, at, size);
            else if (kind == 'S' && match.Label != null && match.Start == null) match.Start = Decoded(new Start(), at, size);
            else if (kind == 'T' && isOpen && match.Frames.Count == 0) match.Turns.Add(Checked(Decoded(new Turn(), at, size), match.Turns.Count));
            else if (kind == 'F' && isOpen && version >= FramesVersion) match.Frames.Add(Checked(Decoded(new Frame(), at, size), match.Frames.LastOrDefault()));
            else if (kind == 'E' && isOpen) end = Decoded(new End(), at, size);
            else throw new FormatException("a record of kind " + Json.Quote(kind.ToString()) + " does not belong there");
        }

        T Decoded<T>(T message, int at, int size) where T : Message =>
            message.Decode(held.Array, at, size) ? message : throw new FormatException("a record is not the message that it should be");
    }
}
