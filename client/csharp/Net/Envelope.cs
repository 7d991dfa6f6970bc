using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>One message on Nakama's socket, in protobuf. The numbers are those of Nakama's realtime.proto.</summary>
    internal struct Envelope
    {
        public const int Error = 11, MatchData = 14, MatchDataSend = 15, MatchJoin = 16, Notifications = 23, Ping = 32;

        /// <summary>Marks the notification with which session.single_socket closes a user's older socket.</summary>
        const int SingleSocketCode = -7;
        static readonly byte[] None = new byte[0];

        /// <summary>Which of Nakama's messages this is, or 0.</summary>
        public int Kind;
        ArraySegment<byte> body;

        public static uint Tag(int field) => (uint)(field << 3 | 2);

        public static uint NumberTag(int field) => (uint)(field << 3);

        /// <summary>Gives false if the envelope, or the top level of the message in it, is malformed.</summary>
        public static bool Read(byte[] data, int offset, int count, out Envelope envelope)
        {
            envelope = new Envelope { body = new ArraySegment<byte>(None) };
            var r = new Reader(data, offset, count);
            while (r.More)
            {
                uint tag = r.Tag();
                if ((tag & 7) == 2 && tag != Tag(1)) envelope = new Envelope { Kind = (int)(tag >> 3), body = r.Delimited() };
                else r.Skip(tag);
            }
            var inner = envelope.Open();
            while (inner.More) inner.Skip(inner.Tag());
            return !r.Failed && !inner.Failed;
        }

        public int Number(int field) => Find(NumberTag(field)).Int32();

        public string Text(int field) => Find(Tag(field)).String();

        public ArraySegment<byte> Data(int field) => Find(Tag(field)).Delimited();

        /// <summary>The messages in a field.</summary>
        public List<Envelope> All(int field)
        {
            var all = new List<Envelope>();
            for (var r = Open(); r.More;)
            {
                uint tag = r.Tag();
                if (tag == Tag(field)) all.Add(new Envelope { body = r.Delimited() });
                else r.Skip(tag);
            }
            return all;
        }

        /// <summary>Whether it says that the user has opened another socket, and this one is to be closed.</summary>
        public bool IsEviction => Kind == Notifications && All(1).Exists(notification => notification.Number(4) == SingleSocketCode);

        public static Refusal Eviction() => new Refusal { Code = "replaced", Message = "the same user opened another socket, and the server allows one" };

        /// <summary>An envelope that asks for an answer.</summary>
        public static Bytes Request(int kind, Action<Bytes> fill)
        {
            var to = new Bytes();
            Writer.String(to, Tag(1), "1");
            int start = Writer.Begin(to, Tag(kind));
            fill(to);
            Writer.End(to, start);
            return to;
        }

        public static void WriteMap(Bytes to, int field, IEnumerable<KeyValuePair<string, string>> map)
        {
            foreach (var pair in map)
            {
                int start = Writer.Begin(to, Tag(field));
                Writer.String(to, Tag(1), pair.Key);
                Writer.String(to, Tag(2), pair.Value ?? "");
                Writer.End(to, start);
            }
        }

        public static void WriteMatchData(Bytes to, string matchId, int op, byte[] data, int offset, int count)
        {
            int start = Writer.Begin(to, Tag(MatchDataSend));
            Writer.String(to, Tag(1), matchId);
            Writer.Int32(to, NumberTag(2), op);
            Writer.Bytes(to, Tag(3), data, offset, count);
            Writer.Bool(to, NumberTag(5), true);
            Writer.End(to, start);
        }

        Reader Open() => new Reader(body.Array, body.Offset, body.Count);

        /// <summary>A reader at the field's value. If it is missing, the reader gives zeros.</summary>
        Reader Find(uint wanted)
        {
            var r = Open();
            while (r.More)
            {
                uint tag = r.Tag();
                if (tag == wanted) break;
                r.Skip(tag);
            }
            return r;
        }
    }
}
