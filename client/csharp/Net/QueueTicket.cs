using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>Asks the server's queue for a match. It needs only Preset.</summary>
    public sealed class QueueTicket
    {
        /// <summary>The preset of the match to be made.</summary>
        public string Preset = "";
        /// <summary>Players meet only those of the same version of the game, and the same region.</summary>
        public string Version = "", Region = "";
        /// <summary>If set, these narrow how many play, in a preset that is not rated.</summary>
        public int MinPlayers, MaxPlayers;
        /// <summary>If set, what the number of players must divide by.</summary>
        public int Multiple;
        /// <summary>Terms such as +properties.mode:ctf and -properties.level:10, for a preset that is not rated.</summary>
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
        /// <summary>Hears every few seconds how long the user has waited, and how many wait for the same. It is called where Invite is.</summary>
        public Action<TimeSpan, int> OnWaiting;

        internal string Encode(string id)
        {
            var properties = Strings.Select(p => Json.Quote(p.Key) + ":" + Json.Quote(p.Value ?? ""))
                .Concat(Numbers.Select(p => Json.Quote(p.Key) + ":" + p.Value.ToString("R", CultureInfo.InvariantCulture)));
            string texts = Json.Object("ticket", id, "preset", Preset, "version", Version, "region", Region, "query", Query, "party_code", PartyCode);
            return FormattableString.Invariant($"{{\"min_players\":{MinPlayers},\"max_players\":{MaxPlayers},\"multiple\":{Multiple},\"party_size\":{PartySize},")
                + "\"properties\":{" + string.Join(",", properties) + "}," + texts.Substring(1);
        }
    }

    /// <summary>A user's entry on a ladder.</summary>
    public sealed class Rating
    {
        /// <summary>Who it is.</summary>
        public string UserId, Username;
        /// <summary>Their estimated skill, and how unsure that is. A ladder is sorted by Mu - 3 * Sigma.</summary>
        public double Mu, Sigma;
        /// <summary>How many have been rated.</summary>
        public int Matches;
        /// <summary>It counts from 1, and is 0 before the first match.</summary>
        public int Rank;

        internal static Rating Read(Json json) => new Rating
        {
            UserId = json["user_id"].AsString(),
            Username = json["username"].AsString(),
            Mu = json["mu"].AsDouble(),
            Sigma = json["sigma"].AsDouble(),
            Matches = json["matches"].AsInt32(),
            Rank = json["rank"].AsInt32(),
        };
    }
}
