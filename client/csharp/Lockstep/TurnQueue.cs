using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Copies of the turns that have been received and not yet confirmed.</summary>
    internal sealed class TurnQueue
    {
        private const int MaxTurns = 1024, MaxBytes = 4 << 20;

        // A larger turn is not reused, so that a burst of them leaves no memory behind.
        private const int MaxReusedBytes = 16 << 10;

        private readonly Queue<Turn> turns = new Queue<Turn>(16);
        private readonly Recycler<Turn> spare = new Recycler<Turn>(() => new Turn());
        private int bytes;

        public int Count => turns.Count;

        /// <summary>While it is, events stay with the session.</summary>
        public bool IsFull => turns.Count >= MaxTurns || bytes >= MaxBytes;

        /// <summary>The turn that Take last gave, or null.</summary>
        public Turn Last { get; private set; }

        public void Add(Turn turn)
        {
            Turn copy = spare.Take();
            copy.CopyFrom(turn);
            turns.Enqueue(copy);
            bytes += SizeOf(copy);
        }

        /// <summary>Gives the oldest, which is good until the next call.</summary>
        public Turn Take()
        {
            if (Last != null && SizeOf(Last) <= MaxReusedBytes) spare.Give(Last);
            Last = turns.Dequeue();
            bytes -= SizeOf(Last);
            return Last;
        }

        public void Clear()
        {
            while (turns.Count > 0) Take();
            Last = null;
        }

        // About its size on the wire.
        private static int SizeOf(Turn turn)
        {
            int size = 2 * (turn.Left.Count + turn.Quit.Count) + 16 * turn.Draws.Count;
            foreach (Player player in turn.Joined) size += 64 + player.Pick.Length + (player.Data?.Length ?? 0);
            foreach (SlotInput input in turn.Inputs)
            {
                size += 4;
                foreach (Bytes op in input.Ops) size += 2 + op.Length;
            }
            return size;
        }
    }
}
