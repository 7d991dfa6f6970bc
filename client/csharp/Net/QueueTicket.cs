using System;
using System.Collections.Generic;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>A request to Nakama's matchmaker. The server needs `matchmaker` in DOUKI_HOOKS.</summary>
    public sealed class QueueTicket
    {
        const string QuerySyntax = "-+=&|><!(){}[]^\"~*?:\\/ ";

        /// <summary>The preset of the match to be made.</summary>
        public string Preset = "";
        /// <summary>The game's version. Players meet only those of the same one.</summary>
        public string Version = "";
        /// <summary>How many players the match needs, and how many it takes.</summary>
        public int MinPlayers, MaxPlayers;
        /// <summary>If set, what the number of players must divide by, such as the number of teams.</summary>
        public int Multiple;
        /// <summary>In Nakama's query syntax. It is added to the term for the preset and the version.</summary>
        public string Query = "";
        /// <summary>Properties that others' queries see.</summary>
        public readonly Dictionary<string, string> Strings = new Dictionary<string, string>();
        /// <summary>Properties that others' queries see. Teams are balanced by "skill".</summary>
        public readonly Dictionary<string, double> Numbers = new Dictionary<string, double>();
        /// <summary>If over 1, this user leads a party of so many, who will be on one team. It queues once it is whole.</summary>
        public int PartySize;
        /// <summary>Gives a leader the code to pass to the others. It is called where an await in the caller of Queue would go on.</summary>
        public Action<string> Invite;
        /// <summary>Joins the party that has this code. The leader's ticket then stands for all but Preset and Version.</summary>
        public string PartyCode = "";

        internal string QueueName => string.IsNullOrEmpty(Version) ? Preset : Preset + "@" + Version;

        /// <summary>Writes the fields that MatchmakerAdd and PartyMatchmakerAdd share, which begin at different numbers.</summary>
        internal void Write(Bytes to, int first)
        {
            string escaped = string.Concat(QueueName.Select(c => QuerySyntax.IndexOf(c) >= 0 ? "\\" + c : c.ToString()));
            Writer.Int32(to, Envelope.NumberTag(first), MinPlayers);
            Writer.Int32(to, Envelope.NumberTag(first + 1), MaxPlayers);
            Writer.String(to, Envelope.Tag(first + 2), ("+properties.douki:" + escaped + " " + Query).Trim());
            Envelope.WriteMap(to, first + 3, new Dictionary<string, string>(Strings) { ["douki"] = QueueName });
            foreach (var number in Numbers)
            {
                int entry = Writer.Begin(to, Envelope.Tag(first + 4));
                Writer.String(to, Envelope.Tag(1), number.Key);
                Writer.Double(to, Envelope.NumberTag(2) | 1, number.Value);
                Writer.End(to, entry);
            }
            if (Multiple <= 0) return;
            int wrapper = Writer.Begin(to, Envelope.Tag(first + 5));
            Writer.Int32(to, Envelope.NumberTag(1), Multiple);
            Writer.End(to, wrapper);
        }
    }
}
