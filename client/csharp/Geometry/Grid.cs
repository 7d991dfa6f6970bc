using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Smooth
{
    /// <summary>All within a margin of a line, or of the box that has the line as its diagonal.</summary>
    internal struct Swath
    {
        public readonly Vector From, To;
        public readonly long Margin;
        public readonly bool IsBox;

        public Swath(Vector from, Vector to, long margin = 0, bool isBox = false) { From = from; To = to; Margin = margin; IsBox = isBox; }
    }

    /// <summary>Files things by the square cells that they touch, so that a query costs little however large the map is.</summary>
    internal sealed class Grid<T>
    {
        private readonly Vector low;
        private readonly int shift;
        private readonly long columns, rows;
        private readonly int[] starts; // Where each cell's things begin in items.
        private readonly T[] items;

        /// <summary>It has about a cell for each thing, and some to spare, so that a map with few walls has open cells.</summary>
        public Grid(Box area, IReadOnlyList<T> things, Func<T, Swath> shape)
        {
            low = area.Low;
            for (Vector size = area.High - low; ; shift++)
            {
                columns = (size.X >> shift) + 1;
                rows = (size.Y >> shift) + 1;
                if (columns * rows <= 2 * things.Count + Math.Min(32L * things.Count, 1024) + 1) break;
            }
            var cells = new List<T>[columns * rows];
            foreach (T thing in things)
            {
                Swath swath = shape(thing);
                for (long row = FirstRow(swath); Seek(swath, row, out long cell, out long end); row++)
                {
                    for (; cell < end; cell++) (cells[cell] ?? (cells[cell] = new List<T>())).Add(thing);
                }
            }
            items = cells.Where(cell => cell != null).SelectMany(cell => cell).ToArray();
            starts = new int[cells.Length + 1];
            for (int cell = 0; cell < cells.Length; cell++) starts[cell + 1] = starts[cell] + (cells[cell]?.Count ?? 0);
        }

        /// <summary>The things in a swath's cells, for foreach. One that is in several cells comes several times.</summary>
        public Cursor In(Swath swath) => new Cursor(this, swath);

        private long FirstRow(Swath s) => Math.Max((Math.Min(s.From.Y, s.To.Y) - s.Margin - low.Y) >> shift, 0);

        // Gives one row's cells, or false once the row is past the last.
        private bool Seek(Swath s, long row, out long first, out long end)
        {
            long left = Math.Min(s.From.X, s.To.X), right = Math.Max(s.From.X, s.To.X), top = low.Y + (row << shift);
            first = end = 0;
            if (row >= rows || top > Math.Max(s.From.Y, s.To.Y) + s.Margin) return false;
            if (!s.IsBox && s.From.Y != s.To.Y && right - left > 1L << shift)
            {
                // The floats only rule out cells that are over a unit too far, so no result depends on their rounding.
                double slope = (double)(s.To.X - s.From.X) / (s.To.Y - s.From.Y);
                double a = slope * (top - s.From.Y - s.Margin), b = slope * (top - s.From.Y + (1L << shift) + s.Margin);
                left = Math.Max(left, s.From.X + (long)Math.Min(a, b) - 2);
                right = Math.Min(right, s.From.X + (long)Math.Max(a, b) + 2);
            }
            first = row * columns + Vector.Clamp((left - s.Margin - low.X) >> shift, 0, columns);
            end = row * columns + Vector.Clamp(((right + s.Margin - low.X) >> shift) + 1, 0, columns);
            return true;
        }

        public struct Cursor
        {
            private readonly Grid<T> grid;
            private readonly Swath swath;
            private long row;
            private int next, end;

            public Cursor(Grid<T> grid, Swath swath) { this.grid = grid; this.swath = swath; row = grid.FirstRow(swath); next = end = 0; }

            public T Current => grid.items[next - 1];

            public Cursor GetEnumerator() => this;

            public bool MoveNext()
            {
                while (next >= end)
                {
                    if (!grid.Seek(swath, row++, out long first, out long last)) return false;
                    next = grid.starts[first];
                    end = grid.starts[last];
                }
                next++;
                return true;
            }
        }
    }
}
