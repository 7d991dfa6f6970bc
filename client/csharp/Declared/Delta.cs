using Douki.Wire;

namespace Douki.Declared
{
    /// <summary>Applies the deltas of docs/state-format.md to encoded messages, with no schema and no allocation.</summary>
    internal static class Delta
    {
        // The steps that take the place of a wire type in a tag. A real wire type sets its field.
        const uint Clear = 3, Patch = 4, Splice = 6, Edit = 7;
        const uint Delimited = 2;

        /// <summary>A part of an array that is being read. After a failure it is empty.</summary>
        struct Cursor
        {
            readonly byte[] b;
            readonly int end;
            int at;

            public Cursor(Bytes all) : this(all.Array, 0, all.Length) { }

            Cursor(byte[] b, int at, int end)
            {
                this.b = b;
                this.at = at;
                this.end = end;
            }

            public bool More => at < end;

            public bool Failed => at == Get.Failed;

            public int Length => More ? end - at : 0;

            /// <summary>The field of the next record. After the last, it is above every field.</summary>
            public uint Field => More && Get.UInt32(b, at, end, out uint tag) != Get.Failed ? tag >> 3 : uint.MaxValue;

            public uint Number()
            {
                at = Get.UInt64(b, at, end, out ulong number);
                if (number > uint.MaxValue) at = Get.Failed;
                return Failed ? 0 : (uint)number;
            }

            /// <summary>Gives 0 for a tag that is longer than it need be.</summary>
            public uint Tag()
            {
                uint tag = Number();
                return Failed || b[at - 1] == 0 ? 0 : tag;
            }

            public Cursor Take(uint count) => Pass(!Failed && count <= Length ? at + (int)count : Get.Failed);

            public Cursor Bytes() => Take(Number());

            public Cursor Record() => Pass(Get.Skip(b, at, end, 0, 0));

            /// <summary>Passes the records of all the fields before this one.</summary>
            public Cursor Before(uint field)
            {
                Cursor ahead = this;
                while (ahead.Field < field) ahead.Record();
                return Pass(ahead.at);
            }

            /// <summary>Passes the records of one field that come next.</summary>
            public Cursor Run(uint field)
            {
                Cursor ahead = this;
                while (ahead.Field == field) ahead.Record();
                return Pass(ahead.at);
            }

            /// <summary>Passes so many records of one field.</summary>
            public Cursor Records(uint field, uint count)
            {
                Cursor ahead = this;
                for (; count > 0 && ahead.Field == field; count--) ahead.Record();
                return Pass(count == 0 ? ahead.at : Get.Failed);
            }

            /// <summary>Passes one record that has a length, and gives its value.</summary>
            public Cursor Value(uint field) => Number() == (field << 3 | Delimited) ? Bytes() : Pass(Get.Failed);

            public void AppendTo(Bytes to)
            {
                if (More) to.Append(b, at, Length);
            }

            public bool SameAs(Cursor other)
            {
                int same = 0;
                while (same < Length && same < other.Length && b[at + same] == other.b[other.at + same]) same++;
                return same == Length && same == other.Length;
            }

            Cursor Pass(int next)
            {
                var passed = new Cursor(b, next == Get.Failed ? next : at, next == Get.Failed ? 0 : next);
                at = next;
                return passed;
            }
        }

        /// <summary>Makes to the message that a delta gives. It gives false if the delta does not fit.</summary>
        public static bool Apply(Bytes old, Bytes delta, Bytes to)
        {
            to.Clear();
            return Apply(new Cursor(old), new Cursor(delta), to, 1);
        }

        static bool Apply(Cursor old, Cursor steps, Bytes to, int depth)
        {
            for (uint field = 1; steps.More;)
            {
                Cursor whole = steps;
                uint tag = steps.Tag();
                if (tag >> 3 < field) return false;
                old.Before(field = tag >> 3).AppendTo(to);
                switch (tag & 7)
                {
                    case Clear:
                        old.Before(field + 1);
                        break;
                    case Patch:
                    case Edit:
                        if ((tag & 7) == Patch) old.Records(field, steps.Number()).AppendTo(to);
                        int start = to.Length = Put.Open(to, to.Length, field << 3 | Delimited);
                        Cursor value = old.Value(field), inner = steps.Bytes();
                        bool fits = (tag & 7) == Edit ? ApplyEdits(value, inner, to) : depth < Get.MaxDepth && Apply(value, inner, to, depth + 1);
                        if (!fits) return false;
                        to.Length = Put.Close(to, start, to.Length);
                        break;
                    case Splice:
                        old.Records(field, steps.Number()).AppendTo(to);
                        old.Records(field, steps.Number());
                        Cursor added = steps.Bytes();
                        if (RecordsOf(added, field).Length != added.Length) return false;
                        added.AppendTo(to);
                        break;
                    default:
                        old.Before(field + 1);
                        whole.Record().AppendTo(to);
                        steps = whole;
                        break;
                }
            }
            old.AppendTo(to);
            return !old.Failed && !steps.Failed;
        }

        static bool ApplyEdits(Cursor value, Cursor edits, Bytes to)
        {
            while (edits.More)
            {
                value.Take(edits.Number()).AppendTo(to);
                value.Take(edits.Number());
                edits.Bytes().AppendTo(to);
            }
            value.AppendTo(to);
            return !value.Failed && !edits.Failed;
        }

        static Cursor RecordsOf(Cursor message, uint field)
        {
            message.Before(field);
            return message.Run(field);
        }

        /// <summary>Whether two messages hold the same in one field.</summary>
        public static bool Agree(Bytes a, Bytes b, uint field) => RecordsOf(new Cursor(a), field).SameAs(RecordsOf(new Cursor(b), field));

        /// <summary>Appends one field of a message.</summary>
        public static void AppendField(Bytes message, uint field, Bytes to) => RecordsOf(new Cursor(message), field).AppendTo(to);

        /// <summary>Makes to a message with each field of over in the place of its own. That is how an owner's private state joins the public one.</summary>
        public static void Overlay(Bytes message, Bytes over, Bytes to)
        {
            to.Clear();
            Cursor under = new Cursor(message), above = new Cursor(over);
            for (uint field = above.Field; field != uint.MaxValue; field = above.Field)
            {
                under.Before(field).AppendTo(to);
                under.Before(field + 1);
                above.Before(field + 1).AppendTo(to);
            }
            under.AppendTo(to);
        }
    }
}
