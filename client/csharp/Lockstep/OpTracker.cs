using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    internal sealed class QueuedOp
    {
        public readonly Bytes Data = new Bytes();
        public int Attempts;

        /// <summary>The turn that it ages from.</summary>
        public uint Since;

        public long QueuedAt;

        /// <summary>It is for its own turn alone.</summary>
        public bool Held;
    }

    /// <summary>An input that has been named and not yet seen in a turn.</summary>
    internal sealed class NamedInput
    {
        public readonly List<QueuedOp> Ops = new List<QueuedOp>(4);
        public uint Turn;

        /// <summary>The slot that its ops were sent from; 0 until then.</summary>
        public uint Slot;

        /// <summary>The server may not have it.</summary>
        public bool Unsent;

        /// <summary>The server told us to wait.</summary>
        public bool Early;
        public long SentAt;

        public void CopyOpsTo(Repeated<Bytes> to)
        {
            foreach (QueuedOp op in Ops) to.Add().CopyFrom(op.Data);
        }
    }

    /// <summary>
    /// Follows each op until a turn holds it. An op is sent for another turn only once the
    /// turns themselves show that it missed its own, so none applies twice, whatever was lost.
    /// </summary>
    internal sealed class OpTracker
    {
        private const int MaxQueued = 1024, MaxAttempts = 3, MaxInputOps = 32, MaxInputBytes = 1024;

        private readonly List<QueuedOp> queue = new List<QueuedOp>(), spent = new List<QueuedOp>();
        private readonly Recycler<QueuedOp> spareOps = new Recycler<QueuedOp>(() => new QueuedOp());
        private readonly Recycler<NamedInput> spareInputs = new Recycler<NamedInput>(() => new NamedInput());
        private readonly Action<object> tell;
        private readonly bool strict;
        private uint settled;

        public OpTracker(bool strict, Action<object> tell)
        {
            this.strict = strict;
            this.tell = tell;
        }

        /// <summary>In order of turn.</summary>
        public List<NamedInput> Inputs { get; } = new List<NamedInput>(16);

        /// <summary>The last turn that an input named.</summary>
        public uint Named { get; private set; }

        public bool HasQueued => queue.Count > 0;

        public void Add(byte[] data, int offset, int count, uint head, long now)
        {
            if (queue.Count >= MaxQueued) throw new InvalidOperationException($"{queue.Count} ops are already waiting for a turn");
            queue.Add(NewOp(data, offset, count, false));
            queue[queue.Count - 1].Since = head;
            queue[queue.Count - 1].QueuedAt = now;
        }

        /// <summary>Makes the input for a turn after all those named, of the held op if there is one, and as many others as fit.</summary>
        public void Name(uint turn, byte[] held)
        {
            if (held != null) queue.Insert(0, NewOp(held, 0, held.Length, true));
            NamedInput input = spareInputs.Take();
            input.Turn = Named = turn;
            input.Slot = 0;
            input.Unsent = true;
            input.Early = false;
            input.SentAt = 0;
            int size = 0;
            foreach (QueuedOp op in queue)
            {
                if (input.Ops.Count == MaxInputOps || (size += op.Data.Length) > MaxInputBytes) break;
                input.Ops.Add(op);
            }
            queue.RemoveRange(0, input.Ops.Count);
            Inputs.Add(input);
            foreach (QueuedOp op in queue) op.Since = turn; // To wait for room on a working link is not to go stale.
        }

        /// <summary>
        /// Gives up on the ops that have waited since before both a turn and a time. A client that was cut off
        /// knew only of an old turn, so by turns alone an op from its last moment offline would be stale.
        /// </summary>
        public void Expire(uint before, long beforeTime)
        {
            for (int i = 0; i < queue.Count; i++)
            {
                if (queue[i].Since >= before || queue[i].QueuedAt >= beforeTime) continue;
                spent.Add(queue[i]);
                queue.RemoveAt(i--);
            }
            Drop(spent, "expired", "the match played on for over 5 s before the ops could reach it");
        }

        public NamedInput Find(uint turn)
        {
            foreach (NamedInput input in Inputs)
            {
                if (input.Turn == turn) return input;
            }
            return null;
        }

        /// <summary>
        /// Strikes off the ops that a turn holds. Those still missing lateTurns after their own turn
        /// can no longer apply. It reports whether a held op was among them.
        /// </summary>
        public bool Settle(Turn turn, uint lateTurns)
        {
            if (turn.Number <= settled) return false; // A repair is playing it again.
            settled = turn.Number;
            foreach (SlotInput applied in turn.Inputs)
            {
                foreach (Bytes op in applied.Ops) Strike(applied.Slot, op);
            }
            bool missedHeld = false;
            int again = 0;
            for (int i = 0; i < Inputs.Count && Inputs[i].Turn <= settled; i++)
            {
                NamedInput input = Inputs[i];
                if (input.Ops.Count > 0 && settled - input.Turn < lateTurns) continue;
                missedHeld |= ForgetHeld(input.Ops);
                foreach (QueuedOp op in input.Ops)
                {
                    // A strict match misses ops only until it begins to wait for this player, so those misses do not count.
                    if (strict || ++op.Attempts < MaxAttempts) queue.Insert(again++, op);
                    else spent.Add(op);
                }
                Remove(i--);
            }
            if (spent.Count > 0) Drop(spent, "missed", $"the ops reached the server too late {MaxAttempts} times");
            return missedHeld;
        }

        /// <summary>Forgets the inputs whose turns a snapshot has replaced.</summary>
        public void Skip(uint through)
        {
            if (through <= settled) return; // Those turns have all been seen.
            settled = through;
            DropThrough(through, "skipped", "a snapshot skipped the ops' turn, so they may or may not have applied");
        }

        /// <summary>Gives up on every op, because no more turns will come.</summary>
        public void Abandon()
        {
            DropThrough(uint.MaxValue, "closed", "the match is closed");
            Drop(queue, "closed", "the match is closed");
        }

        /// <summary>Tells the game that these will never apply, and empties the list.</summary>
        public void Drop(List<QueuedOp> ops, string code, string reason)
        {
            if (ops.Count == 0) return;
            var data = new byte[ops.Count][];
            for (int i = 0; i < data.Length; i++)
            {
                data[i] = ops[i].Data.ToArray();
                spareOps.Give(ops[i]);
            }
            ops.Clear();
            tell(new Dropped(data, new DoukiException(code, reason)));
        }

        private void DropThrough(uint turn, string code, string reason)
        {
            while (Inputs.Count > 0 && Inputs[0].Turn <= turn)
            {
                ForgetHeld(Inputs[0].Ops);
                Drop(Inputs[0].Ops, code, reason);
                Remove(0);
            }
        }

        // Removes the oldest op like this one. A turn does not say which input an op came in, but
        // equal ops can stand for each other, and sparing the newer never gives up on one too soon.
        private void Strike(uint slot, Bytes op)
        {
            foreach (NamedInput input in Inputs)
            {
                if (input.Turn > settled || input.Slot != slot) continue;
                for (int i = 0; i < input.Ops.Count; i++)
                {
                    if (!input.Ops[i].Data.SameAs(op)) continue;
                    spareOps.Give(input.Ops[i]);
                    input.Ops.RemoveAt(i);
                    return;
                }
            }
        }

        // An input has at most one held op, and it is the first.
        private bool ForgetHeld(List<QueuedOp> ops)
        {
            if (ops.Count == 0 || !ops[0].Held) return false;
            spareOps.Give(ops[0]);
            ops.RemoveAt(0);
            return true;
        }

        private void Remove(int index)
        {
            Inputs[index].Ops.Clear();
            spareInputs.Give(Inputs[index]);
            Inputs.RemoveAt(index);
        }

        private QueuedOp NewOp(byte[] data, int offset, int count, bool held)
        {
            if (count > MaxInputBytes) throw new ArgumentException($"an op of {count} bytes is over the limit of {MaxInputBytes}");
            QueuedOp op = spareOps.Take();
            op.Data.Set(data, offset, count);
            op.Attempts = 0;
            op.Held = held;
            return op;
        }
    }
}
