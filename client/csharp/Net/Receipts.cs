using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Holds the messages that get no answer, until the answer to a later ping proves that they arrived.
    /// Nothing else does: what the game reads may have been sent long before.
    /// </summary>
    internal sealed class Receipts
    {
        /// <summary>More than the server takes in the time that a dead link can go unnoticed.</summary>
        const int MaxEvents = 1024;

        public sealed class Unproven
        {
            public readonly Bytes Data = new Bytes();
            public int Op;
            public bool Has;
            /// <summary>Those that went before it.</summary>
            public uint Pings;
            /// <summary>It lasts until the next check. A message that keeps being superseded needs no proof.</summary>
            public bool IsNew;

            public IMessage Decode(IMessage into)
            {
                into.Decode(Data.Array, 0, Data.Length);
                return into;
            }
        }

        // The rules may change a position or a state afterwards, so these are repeated only if they may have been lost.
        public readonly Unproven Move = new Unproven(), State = new Unproven();
        readonly Queue<Unproven> events = new Queue<Unproven>();
        readonly Recycler<Unproven> spare = new Recycler<Unproven>(() => new Unproven());
        /// <summary>What Welcome.EventsHeard will be if none is lost.</summary>
        uint eventCount;
        // These count the client's own, on this connection.
        uint pings, pongs;

        /// <summary>Notes a message that a connection has taken, and may yet lose.</summary>
        public void Sent(IMessage message)
        {
            int op = message.ClientOp;
            bool isEvent = op == Op.ClientEvent || op == Op.Hit || message is Command command && command.Seq == null;
            var kept = op == Op.Move ? Move : op == Op.SetState ? State : isEvent ? spare.Take() : null;
            if (kept == null) return;
            kept.Data.Clear();
            message.Encode(kept.Data);
            kept.Op = op;
            kept.Pings = pings;
            kept.Has = kept.IsNew = true;
            if (!isEvent) return;
            eventCount++;
            events.Enqueue(kept);
            if (events.Count > MaxEvents) spare.Give(events.Dequeue());
        }

        /// <summary>Is called at each check, and says to ping if that is wanted anyway or something waits for proof.</summary>
        public bool Ping(bool wanted)
        {
            wanted |= events.Count > 0 || Move.Has && !Move.IsNew || State.Has && !State.IsNew;
            Move.IsNew = State.IsNew = false;
            if (wanted) pings++;
            return wanted;
        }

        public void Pong()
        {
            pongs++;
            while (events.Count > 0 && events.Peek().Pings < pongs) spare.Give(events.Dequeue());
            Move.Has &= Move.Pings >= pongs;
            State.Has &= State.Pings >= pongs;
        }

        /// <summary>Ends a connection, and tells of the events that are not among those that the server has heard.</summary>
        public void Restart(uint heard, Action<object> tell)
        {
            long missing = (long)eventCount - heard;
            while (events.Count > 0)
            {
                var next = events.Dequeue();
                if (events.Count < missing) tell?.Invoke(new Lost { Message = next.Decode(Blank(next.Op)) });
                spare.Give(next);
            }
            pings = pongs = Move.Pings = State.Pings = 0;
            eventCount = heard;
        }

        static IMessage Blank(int op) => op == Op.Hit ? new Hit() : op == Op.Command ? new Command() : (IMessage)new ClientEvent();
    }
}
