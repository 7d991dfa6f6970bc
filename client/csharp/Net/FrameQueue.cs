using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Passes messages from any thread to one other, through two buffers that take turns.</summary>
    internal sealed class FrameQueue
    {
        readonly object gate = new object();
        readonly int maxBytes;
        Bytes filling = new Bytes(), draining = new Bytes();
        Reader reader;

        public FrameQueue(int maxBytes) { this.maxBytes = maxBytes; }

        /// <summary>Adds a copy, or gives false if too much is waiting already.</summary>
        public bool Add(int op, byte[] data, int offset, int count)
        {
            lock (gate)
            {
                if (filling.Length > maxBytes) return false;
                Writer.Bytes(filling, unchecked((uint)op), data, offset, count);
                return true;
            }
        }

        /// <summary>The bytes last until the next call.</summary>
        public bool Take(out int op, out ArraySegment<byte> data)
        {
            if (!reader.More)
            {
                lock (gate)
                {
                    var full = filling;
                    filling = draining;
                    filling.Clear();
                    draining = full;
                }
                reader = new Reader(draining.Array, 0, draining.Length);
            }
            bool any = reader.More;
            op = any ? reader.Int32() : 0;
            data = any ? reader.Delimited() : default(ArraySegment<byte>);
            return any;
        }
    }
}
