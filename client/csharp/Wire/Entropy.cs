using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Wire
{
    /// <summary>A part of an array, which is read from its start. Reading past its end is a FormatException.</summary>
    internal sealed class ByteRun
    {
        public readonly byte[] Array;
        public int At;
        readonly int end;

        public ByteRun(byte[] array, int at, int count)
        {
            Array = array;
            At = at;
            end = at + count;
        }

        public int Left => end - At;

        public static void Demand(bool holds)
        {
            if (!holds) throw new FormatException("its compressed data is malformed");
        }

        public static ByteRun Of(int count, long value) => new ByteRun(Enumerable.Repeat((byte)value, count).ToArray(), 0, count);

        /// <summary>Passes so many bytes, and gives where they begin.</summary>
        public int Skip(long count)
        {
            Demand(count >= 0 && count <= Left);
            return (At += (int)count) - (int)count;
        }

        public ByteRun Take(long count) => new ByteRun(Array, Skip(count), (int)count);

        /// <summary>A little-endian number of up to 4 bytes.</summary>
        public long Number(int bytes) => Take(bytes).BitsAt(0, 8 * bytes);

        /// <summary>So many bits from a place on, the lowest first. Those outside the run are zeros.</summary>
        public long BitsAt(int place, int count)
        {
            long value = 0;
            for (int i = place + count - 1 >> 3; i >= place >> 3; i--) value = value << 8 | (i >= 0 && i < Left ? Array[At + i] : 0L);
            return value >> (place & 7) & (1L << count) - 1;
        }
    }

    /// <summary>Reads bits from the end of a run, where a set bit marks their start.</summary>
    internal sealed class BackwardBits
    {
        readonly ByteRun data;

        /// <summary>Negative once more have been read than there are.</summary>
        public int Left;

        public BackwardBits(ByteRun data)
        {
            this.data = data;
            int last = (int)data.BitsAt(8 * (data.Left - 1), 8);
            ByteRun.Demand(last != 0);
            Left = 8 * (data.Left - 1) + EntropyTable.HighBit(last);
        }

        public int Read(int count) => (int)data.BitsAt(Left -= count, count);
    }

    /// <summary>
    /// Either of Zstandard's codes, Huffman or FSE, as RFC 8878 gives them in its section 4.
    /// Each state gives a symbol, and some bits that lead to the next state.
    /// </summary>
    internal sealed class EntropyTable
    {
        /// <summary>A first state takes so many bits.</summary>
        public readonly int Log;
        public readonly byte[] Symbols;
        readonly int[] widths, bases;

        EntropyTable(int log)
        {
            Log = log;
            Symbols = new byte[1 << log];
            widths = new int[1 << log];
            bases = new int[1 << log];
        }

        public int Next(int state, BackwardBits bits) => bases[state] + bits.Read(widths[state]);

        public static int HighBit(int value) => value <= 1 ? 0 : 1 + HighBit(value >> 1);

        public static EntropyTable Always(long symbol) => new EntropyTable(0) { Symbols = { [0] = (byte)symbol } };

        /// <summary>An FSE table, from how many states each symbol has. A count of -1 stands for less than one.</summary>
        public static EntropyTable OfCounts(int log, IReadOnlyList<int> counts)
        {
            var table = new EntropyTable(log);
            int size = 1 << log, spread = size, at = 0;
            for (int symbol = 0; symbol < counts.Count; symbol++)
                if (counts[symbol] < 0) table.Symbols[--spread] = (byte)symbol;
            for (int symbol = 0; symbol < counts.Count; symbol++)
            {
                for (int i = 0; i < counts[symbol]; i++)
                {
                    table.Symbols[at] = (byte)symbol;
                    do at = at + (size >> 1) + (size >> 3) + 3 & size - 1;
                    while (at >= spread);
                }
            }
            int[] ranks = counts.Select(count => Math.Abs(count)).ToArray();
            for (int state = 0; state < size; state++)
            {
                int rank = ranks[table.Symbols[state]]++;
                table.widths[state] = log - HighBit(rank);
                table.bases[state] = (rank << table.widths[state]) - size;
            }
            return table;
        }

        public static EntropyTable ReadFse(ByteRun input, int maxLog, int maxSymbol)
        {
            int at = 0;
            Func<int, int> read = count => (int)input.BitsAt((at += count) - count, count);
            int log = 5 + read(4);
            ByteRun.Demand(log <= maxLog);
            var counts = new List<int>();
            for (int left = 1 << log; left > 0;)
            {
                int width = HighBit(left + 1), value = read(width);
                int shorter = (2 << width) - 2 - left; // So many values take a bit less.
                if (value >= shorter && read(1) == 1) value += (1 << width) - shorter;
                counts.Add(value - 1);
                left -= Math.Abs(value - 1);
                for (int zeros = value == 1 ? 3 : 0; zeros == 3 && counts.Count <= maxSymbol;) counts.AddRange(new int[zeros = read(2)]);
                ByteRun.Demand(counts.Count <= maxSymbol + 1);
            }
            input.Skip(at + 7 >> 3);
            return OfCounts(log, counts);
        }

        public static EntropyTable ReadHuffman(ByteRun input)
        {
            List<int> weights = ReadWeights(input);
            int sum = weights.Sum(weight => 1 << weight >> 1), log = HighBit(sum) + 1;
            int rest = (1 << log) - sum; // The last symbol has what is left.
            ByteRun.Demand(sum > 0 && log <= 11 && (rest & rest - 1) == 0);
            weights.Add(HighBit(rest) + 1);
            var table = new EntropyTable(log);
            for (int weight = 1, state = 0; weight <= log; weight++)
            {
                for (int symbol = 0; symbol < weights.Count; symbol++)
                {
                    for (int i = 0; weights[symbol] == weight && i < 1 << weight - 1; i++, state++)
                    {
                        table.Symbols[state] = (byte)symbol;
                        table.widths[state] = log + 1 - weight;
                        table.bases[state] = i << log + 1 - weight;
                    }
                }
            }
            return table;
        }

        static List<int> ReadWeights(ByteRun input)
        {
            int size = (int)input.Number(1);
            ByteRun coded = input.Take(size < 128 ? size : size - 126 >> 1);
            if (size >= 128) return Enumerable.Range(0, size - 127).Select(i => (int)coded.BitsAt(4 * (i ^ 1), 4)).ToList();
            EntropyTable table = ReadFse(coded, 6, 11);
            var bits = new BackwardBits(coded);
            var weights = new List<int>();
            int[] states = { bits.Read(table.Log), bits.Read(table.Log) };
            do
            {
                int turn = weights.Count % 2;
                weights.Add(table.Symbols[states[turn]]);
                states[turn] = table.Next(states[turn], bits);
                ByteRun.Demand(weights.Count < 255);
            } while (bits.Left >= 0);
            weights.Add(table.Symbols[states[weights.Count % 2]]);
            return weights;
        }
    }
}
