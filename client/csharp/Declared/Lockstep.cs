using System;
using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>A lockstep game's declared state. A class that extends it with Step is an <see cref="IGame"/>.</summary>
    public abstract class LockstepState : Message
    {
        // A snapshot cannot be empty, so an empty state is saved as a zero in field 19000, which protobuf lets no message have.
        static readonly byte[] Empty = { 0xc0, 0xa3, 0x09, 0 };

        /// <inheritdoc cref="IGame.Save"/>
        public void Save(Bytes state)
        {
            Encode(state);
            if (state.Length == 0) state.Set(Empty);
        }

        /// <inheritdoc cref="IGame.Load"/>
        public void Load(Bytes state)
        {
            if (!Decode(state)) throw new ArgumentException($"the state is malformed, or its messages nest more than {Get.MaxDepth} deep");
        }
    }

    /// <summary>A message that players send as an op.</summary>
    public abstract class OpMessage : Message
    {
        Bytes scratch;
        byte[][] bySize;

        /// <summary>The number that game.proto gives it.</summary>
        protected abstract uint OpNumber { get; }

        /// <summary>
        /// The bytes for <see cref="Runner.Queue(byte[])"/> or <see cref="RunnerOptions.Input"/>: the op's number, and then the message.
        /// A later call may fill the same array, so that an op for every turn allocates nothing.
        /// </summary>
        public byte[] ToOp()
        {
            scratch = scratch ?? new Bytes();
            int size = PutFields(scratch, Put.UInt32(Put.Room(scratch, 0, 5), 0, OpNumber));
            if (bySize == null || bySize.Length <= size) Array.Resize(ref bySize, size + 16);
            byte[] op = bySize[size] ?? (bySize[size] = new byte[size]);
            Buffer.BlockCopy(scratch.Array, 0, op, 0, size);
            return op;
        }
    }

    /// <summary>Reads a game's ops into one message of each type. Keep one for each game.</summary>
    public abstract class OpReader
    {
        /// <summary>A turn's ops in order, for foreach. Those that do not decode are left out, as in Go and TypeScript.</summary>
        public TurnOps In(Turn turn) => new TurnOps(this, turn);

        /// <summary>Gives null for a number that no op has.</summary>
        protected abstract OpMessage Numbered(ulong number);

        internal OpMessage Decode(Bytes data)
        {
            int at = Get.UInt64(data.Array, 0, data.Length, out ulong number);
            OpMessage op = at == Get.Failed ? null : Numbered(number);
            return op != null && op.Decode(data.Array, at, data.Length - at) ? op : null;
        }
    }

    /// <summary>One op of a turn.</summary>
    public struct SlotOp
    {
        /// <summary>The player who sent it.</summary>
        public uint Slot;

        /// <summary>It is good until the next op is read.</summary>
        public OpMessage Op;
    }

    /// <summary>Walks a turn's ops without allocating.</summary>
    public struct TurnOps
    {
        readonly OpReader reader;
        readonly Turn turn;
        int input, next;

        internal TurnOps(OpReader reader, Turn turn) : this()
        {
            this.reader = reader;
            this.turn = turn;
        }

        public SlotOp Current { get; private set; }

        public TurnOps GetEnumerator() => this;

        public bool MoveNext()
        {
            for (; input < turn.Inputs.Count; input++, next = 0)
            {
                for (SlotInput sent = turn.Inputs[input]; next < sent.Ops.Count;)
                {
                    Current = new SlotOp { Slot = sent.Slot, Op = reader.Decode(sent.Ops[next++]) };
                    if (Current.Op != null) return true;
                }
            }
            return false;
        }
    }
}
