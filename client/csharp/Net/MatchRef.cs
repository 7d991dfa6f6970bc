using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>Names a match. The Client that got it also remembers which node runs it.</summary>
    public sealed class MatchRef
    {
        /// <summary>Joining needs only the id.</summary>
        public MatchRef(string id, string key = "")
        {
            Id = id ?? "";
            Key = key ?? "";
        }

        /// <summary>Nakama's id, which lasts as long as the server process.</summary>
        public string Id { get; }

        /// <summary>Douki's, which lasts for ever.</summary>
        public string Key { get; }
    }

    /// <summary>A running match that anyone can watch.</summary>
    public sealed class PublicMatch
    {
        /// <summary>What <see cref="Client.Watch"/> takes.</summary>
        public string Key;
        /// <summary>As in its config, or "".</summary>
        public string Preset, Version, Zone;
        /// <summary>As in its config.</summary>
        public Dictionary<string, string> Tags;
        /// <summary>How many are connected.</summary>
        public int Players, Spectators;
        /// <summary>When it was made.</summary>
        public DateTimeOffset CreatedAt;

        internal static PublicMatch Read(Json json) => new PublicMatch
        {
            Key = json["key"].AsString(),
            Preset = json["preset"].AsString(),
            Version = json["version"].AsString(),
            Zone = json["zone"].AsString(),
            Tags = json["tags"].Members.ToDictionary(tag => tag.Key, tag => tag.Value.AsString()),
            Players = json["players"].AsInt32(),
            Spectators = json["spectators"].AsInt32(),
            CreatedAt = DateTimeOffset.Parse(json["created_at"].AsString(), CultureInfo.InvariantCulture),
        };
    }

    /// <summary>A page of a user's matches.</summary>
    public sealed class MatchList
    {
        /// <summary>Newest first.</summary>
        public List<Listing> Matches;
        /// <summary>What to ask for the next page with, or "" if there is none.</summary>
        public string Cursor;
    }

    /// <summary>One of a user's matches.</summary>
    public sealed class Listing
    {
        /// <summary>The match's key.</summary>
        public string Key;
        /// <summary>The preset that it was made from.</summary>
        public string Preset;
        /// <summary>lobby, running or ended.</summary>
        public string Phase;
        /// <summary>That of its End, or "".</summary>
        public string Reason;
        /// <summary>When it was made.</summary>
        public DateTimeOffset CreatedAt;
    }
}
