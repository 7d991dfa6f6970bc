using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using static Douki.Wire.ByteRun;

namespace Douki.Wire
{
    /// <summary>As much of Zstandard (RFC 8878) as replay files need. An instance is what one block of a frame leaves for the next.</summary>
    internal sealed class Zstd
    {
        const uint Magic = 0xfd2fb528;
        const int MaxWindowBytes = 1 << 20, MaxBlockBytes = 1 << 17;
        const int Raw = 0, Repeated = 1, Compressed = 2;

        // The extra bits of each code for a length, and the bases, each of which follows on from the one before.
        static readonly int[] LiteralBits = new int[16].Concat(new[] { 1, 1, 1, 1, 2, 2, 3, 3, 4 }).Concat(Enumerable.Range(6, 11)).ToArray();
        static readonly int[] MatchBits = new int[32].Concat(new[] { 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5 }).Concat(Enumerable.Range(7, 10)).ToArray();
        static readonly int[] LiteralBases = Bases(0, LiteralBits), MatchBases = Bases(3, MatchBits);

        // For a sequence's literal length, offset and match length. The default counts are pairs of how many symbols have which.
        static readonly int[] MaxLogs = { 9, 8, 9 }, MaxSymbols = { 35, 30, 52 };
        static readonly EntropyTable[] Defaults =
        {
            OfRuns(6, 1, 4, 1, 3, 11, 2, 3, 1, 9, 2, 1, 3, 1, 2, 5, 1, 4, -1),
            OfRuns(5, 6, 1, 3, 2, 15, 1, 5, -1),
            OfRuns(6, 1, 1, 1, 4, 1, 3, 6, 2, 37, 1, 7, -1),
        };

        readonly byte[] output;
        readonly EntropyTable[] tables = new EntropyTable[3];
        readonly int[] recent = { 1, 4, 8 };
        EntropyTable huffman;
        int length;

        Zstd(byte[] output) { this.output = output; }

        /// <summary>Gives a stream's content block by block. Each is good until the next.</summary>
        /// <exception cref="EndOfStreamException">It ends in the middle of a frame.</exception>
        /// <exception cref="FormatException">It is malformed.</exception>
        public static IEnumerable<ByteRun> Decompress(ByteRun input)
        {
            Func<long, ByteRun> take = count => count <= input.Left ? input.Take(count) : throw new EndOfStreamException();
            Func<int, long> number = bytes => take(bytes).Number(bytes);
            var output = new byte[2 * MaxWindowBytes + MaxBlockBytes];
            do
            {
                long kind = number(4);
                if (kind >> 4 == 0x184d2a5)
                {
                    take(number(4)); // A frame that is there to be skipped.
                    continue;
                }
                Demand(kind == Magic);
                int flags = (int)number(1), single = flags >> 5 & 1;
                long window = number(1 - single), dictionary = number(1 << (flags & 3) >> 1);
                ByteRun size = take(flags < 0x40 ? single : 1 << (flags >> 6));
                Demand((flags & 8) == 0 && dictionary == 0 && window <= 0x50 && (single == 0 || size.BitsAt(0, 56) <= MaxWindowBytes));
                var frame = new Zstd(output);
                for (int header = 0; (header & 1) == 0;)
                {
                    header = (int)number(3);
                    int type = header >> 1 & 3, count = header >> 3;
                    Demand(type <= Compressed && count <= MaxBlockBytes);
                    yield return frame.Block(type, type == Repeated ? Of(count, number(1)) : take(count));
                }
                take(flags & 4); // Its checksum, which those of the records make needless.
            } while (input.Left > 0);
        }

        /// <summary>Begins a stream.</summary>
        public static void Begin(Bytes to) => to.Append(new byte[] { 0x28, 0xb5, 0x2f, 0xfd, 0, 0x50 }, 0, 6);

        /// <summary>Adds whole blocks to it. It does not compress them.</summary>
        public static void Store(Bytes to, Bytes content, bool isLast)
        {
            for (int at = 0; at < content.Length; at += MaxBlockBytes)
            {
                int count = Math.Min(MaxBlockBytes, content.Length - at);
                int header = count << 3 | Raw << 1 | (isLast && at + count == content.Length ? 1 : 0);
                for (int shift = 0; shift < 24; shift += 8) to.Append((byte)(header >> shift & 0xff));
                to.Append(content.Array, at, count);
            }
        }

        static int[] Bases(int first, int[] extra) => extra.Select((_, code) => first + extra.Take(code).Sum(bits => 1 << bits)).ToArray();

        static EntropyTable OfRuns(int log, params int[] runs) =>
            EntropyTable.OfCounts(log, Enumerable.Range(0, runs.Length / 2).SelectMany(i => Enumerable.Repeat(runs[2 * i + 1], runs[2 * i])).ToArray());

        ByteRun Block(int type, ByteRun body)
        {
            if (length > 2 * MaxWindowBytes)
            {
                Buffer.BlockCopy(output, length - MaxWindowBytes, output, 0, MaxWindowBytes);
                length = MaxWindowBytes;
            }
            int start = length;
            ByteRun literals = type == Compressed ? Literals(body) : body;
            if (type == Compressed) Sequences(body, literals, start + MaxBlockBytes);
            Append(literals, literals.Left);
            return new ByteRun(output, start, length - start);
        }

        void Append(ByteRun literals, int count)
        {
            Buffer.BlockCopy(literals.Array, literals.Skip(count), output, length, count);
            length += count;
        }

        ByteRun Literals(ByteRun input)
        {
            int type = (int)input.BitsAt(0, 2), format = (int)input.BitsAt(2, 2), count;
            if (type < Compressed)
            {
                count = (int)((format & 1) == 1 ? input.Number(2 + (format >> 1)) >> 4 : input.Number(1) >> 3);
                Demand(count <= MaxBlockBytes);
                return type == Raw ? input.Take(count) : Of(count, input.Number(1));
            }
            int width = 6 + 4 * Math.Max(format, 1);
            ByteRun header = input.Take(4 + 2 * width >> 3), coded = input.Take(header.BitsAt(4 + width, width));
            if (type == Compressed) huffman = EntropyTable.ReadHuffman(coded);
            count = (int)header.BitsAt(4, width);
            Demand(huffman != null && count <= MaxBlockBytes);
            ByteRun sizes = coded.Take(format == 0 ? 0 : 6);
            var literals = new byte[count];
            for (int part = 0, parts = format == 0 ? 1 : 4, each = (count + parts - 1) / parts; part < parts; part++)
            {
                var bits = new BackwardBits(coded.Take(sizes.Left > 0 ? sizes.Number(2) : coded.Left));
                for (int at = part * each, state = bits.Read(huffman.Log); at < Math.Min(count, (part + 1) * each); state = huffman.Next(state, bits))
                    literals[at++] = huffman.Symbols[state];
                Demand(bits.Left == -huffman.Log);
            }
            return new ByteRun(literals, 0, count);
        }

        void Sequences(ByteRun input, ByteRun literals, int limit)
        {
            long count = input.Number(1);
            if (count == 255) count = 0x7f00 + input.Number(2);
            else if (count >= 128) count = (count - 128 << 8) + input.Number(1);
            if (count == 0) return;
            ReadTables(input);
            EntropyTable ofLiterals = tables[0], ofOffsets = tables[1], ofMatches = tables[2];
            var bits = new BackwardBits(input);
            for (int l = bits.Read(ofLiterals.Log), o = bits.Read(ofOffsets.Log), m = bits.Read(ofMatches.Log); ;)
            {
                int coded = (1 << ofOffsets.Symbols[o]) + bits.Read(ofOffsets.Symbols[o]);
                int copied = MatchBases[ofMatches.Symbols[m]] + bits.Read(MatchBits[ofMatches.Symbols[m]]);
                int added = LiteralBases[ofLiterals.Symbols[l]] + bits.Read(LiteralBits[ofLiterals.Symbols[l]]);
                Demand(length + literals.Left + copied <= limit);
                Append(literals, added);
                int offset = Offset(coded, added);
                Demand(offset > 0 && offset <= length);
                for (int end = length + copied; length < end; length++) output[length] = output[length - offset];
                if (--count == 0) break;
                l = ofLiterals.Next(l, bits);
                m = ofMatches.Next(m, bits);
                o = ofOffsets.Next(o, bits);
            }
            Demand(bits.Left == 0);
        }

        void ReadTables(ByteRun input)
        {
            long modes = input.Number(1);
            for (int i = 0; i < tables.Length; i++)
            {
                long mode = modes >> 6 - 2 * i & 3;
                if (mode == Raw) tables[i] = Defaults[i];
                if (mode == Repeated) tables[i] = EntropyTable.Always(input.Number(1));
                if (mode == Compressed) tables[i] = EntropyTable.ReadFse(input, MaxLogs[i], MaxSymbols[i]);
                Demand(tables[i] != null && tables[i].Symbols[0] <= MaxSymbols[i]);
            }
        }

        /// <summary>The values 1 to 3 name recent offsets.</summary>
        int Offset(int coded, int literals)
        {
            int index = coded > 3 ? 4 : literals > 0 ? coded - 1 : coded;
            int offset = index == 4 ? coded - 3 : index == 3 ? recent[0] - 1 : recent[index];
            for (int i = Math.Min(index, 2); i > 0; i--) recent[i] = recent[i - 1];
            return recent[0] = offset;
        }
    }
}
