using System;
using System.Collections.Generic;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>A match's public settings, from its label. docs/configuration.md describes each.</summary>
    public sealed class MatchConfig
    {
        /// <summary>The match's key.</summary>
        public string Key = "";
        /// <summary>The preset that it was made from.</summary>
        public string Preset = "";
        /// <summary>The name of its rules on the server, or "".</summary>
        public string Game = "";
        /// <summary>The name of its referee, or "".</summary>
        public string Referee = "";
        /// <summary>The name of the zone that it is, or "".</summary>
        public string Zone = "";
        /// <summary>Turns or world ticks a second.</summary>
        public int TickRate;
        /// <summary>How many players it needs, and how many it takes.</summary>
        public int MinPlayers, MaxPlayers;
        /// <summary>How many teams there are, or 0.</summary>
        public int Teams;
        /// <summary>Whether it starts only when every player has sent Ready.</summary>
        public bool WaitReady;
        /// <summary>Whether it outlives its server.</summary>
        public bool Durable;
        /// <summary>The game's own settings.</summary>
        public Dictionary<string, string> Tags = new Dictionary<string, string>();
        /// <summary>Null without turns.</summary>
        public LockstepConfig Lockstep;
        /// <summary>Null without a world.</summary>
        public WorldConfig World;

        /// <summary>Reads a label, such as that of a Welcome. It skips unknown fields.</summary>
        /// <exception cref="DoukiException">Its code is malformed.</exception>
        public static MatchConfig Parse(string label)
        {
            try
            {
                return Read(Json.Parse(label));
            }
            catch (FormatException bad)
            {
                throw DoukiException.Malformed("not a Douki label: " + bad.Message, bad);
            }
        }

        static MatchConfig Read(Json json)
        {
            if (json["douki"].AsInt32() != 1) throw new FormatException("it is not of protocol 1");
            if (json["tick_rate"].AsInt32() < 1) throw new FormatException("it has no tick_rate above 0");
            return new MatchConfig
            {
                Key = json["key"].AsString(),
                Preset = json["preset"].AsString(),
                Game = json["game"].AsString(),
                Referee = json["referee"].AsString(),
                Zone = json["zone"].AsString(),
                TickRate = json["tick_rate"].AsInt32(),
                MinPlayers = json["min_players"].AsInt32(),
                MaxPlayers = json["max_players"].AsInt32(),
                Teams = json["teams"].AsInt32(),
                WaitReady = json["wait_ready"].AsBool(),
                Durable = json["durable"].AsBool(),
                Tags = json["tags"].Members.ToDictionary(tag => tag.Key, tag => tag.Value.AsString()),
                Lockstep = json["lockstep"].IsNull ? null : LockstepConfig.Read(json["lockstep"]),
                World = json["world"].IsNull ? null : WorldConfig.Read(json["world"]),
            };
        }
    }

    /// <summary>The settings of a match's turns.</summary>
    public sealed class LockstepConfig
    {
        /// <summary>strict or optimistic.</summary>
        public string Mode = "";
        /// <summary>How many turns ahead, and how many behind, an input may be.</summary>
        public int LeadTurns, LateTurns;
        /// <summary>How far spectators are behind.</summary>
        public int SpectatorDelayTurns;
        /// <summary>How often clients vouch for a snapshot; 0 is never.</summary>
        public int SnapshotTurns;

        internal static LockstepConfig Read(Json json) => new LockstepConfig
        {
            Mode = json["mode"].AsString(),
            LeadTurns = json["lead_turns"].AsInt32(),
            LateTurns = json["late_turns"].AsInt32(),
            SpectatorDelayTurns = json["spectator_delay_turns"].AsInt32(),
            SnapshotTurns = json["snapshot_turns"].AsInt32(),
        };
    }

    /// <summary>The settings of a match's world.</summary>
    public sealed class WorldConfig
    {
        /// <summary>client or server.</summary>
        public string Authority = "";
        /// <summary>Who judges hits.</summary>
        public string Hits = "";
        /// <summary>The name of its walls for <see cref="Client.Map"/>, or "".</summary>
        public string Map = "";
        /// <summary>The least x and y, and then the greatest.</summary>
        public int[] Bounds = new int[4];
        /// <summary>The side of a cell of the grid that views are made of.</summary>
        public int CellSize;
        /// <summary>In units a second.</summary>
        public int MaxSpeed;
        /// <summary>How far a hit reaches, and how large its target is.</summary>
        public int HitRange, HitRadius;
        /// <summary>How far back a hit may be judged.</summary>
        public int RewindMs;
        /// <summary>3, or 0 for a flat world.</summary>
        public int Dimensions;
        /// <summary>How far above an entity its shots begin.</summary>
        public int EyeHeight;
        /// <summary>The most moves in one World, or 0 for no limit.</summary>
        public int MovesPerTick;

        internal static WorldConfig Read(Json json) => new WorldConfig
        {
            Authority = json["authority"].AsString(),
            Hits = json["hits"].AsString(),
            Map = json["map"].AsString(),
            Bounds = json["bounds"].Items.Select(edge => edge.AsInt32()).Concat(new int[4]).Take(4).ToArray(),
            CellSize = json["cell_size"].AsInt32(),
            MaxSpeed = json["max_speed"].AsInt32(),
            HitRange = json["hit_range"].AsInt32(),
            HitRadius = json["hit_radius"].AsInt32(),
            RewindMs = json["rewind_ms"].AsInt32(),
            Dimensions = json["dimensions"].AsInt32(),
            EyeHeight = json["eye_height"].AsInt32(),
            MovesPerTick = json["moves_per_tick"].AsInt32(),
        };
    }
}
