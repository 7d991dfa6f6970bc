using System;
using System.Collections.Generic;
using System.Globalization;
using Douki.Udp;

namespace Douki
{
    /// <summary>How to take part in a match. The default is a player who reconnects.</summary>
    public sealed class JoinOptions
    {
        /// <summary>Watches, and takes no seat.</summary>
        public bool Spectator;
        /// <summary>The first turn that the game lacks.</summary>
        public uint FromTurn = 1;
        /// <summary>Asks for the latest agreed state, if there is one, in place of the turns before it.</summary>
        public bool Snapshot;
        /// <summary>Carries the messages by UDP whenever the server offers it and the network lets it through.</summary>
        public bool Udp;
        /// <summary>Keeps play off Douki's own WebSocket, so that Nakama's hooks see all of it. It costs the server more.</summary>
        public bool NakamaSocket;
        /// <summary>Closes the match when its connection is lost.</summary>
        public bool NoReconnect;
        /// <summary>How long to keep trying after each loss, while the game is neither paused nor asleep.</summary>
        public TimeSpan ReconnectFor = TimeSpan.FromMinutes(2);
        /// <summary>How long pings may go unanswered before the connection counts as lost.</summary>
        public TimeSpan Silence = TimeSpan.FromSeconds(5);

        internal bool Referee;
        internal string CommandToken;

        /// <summary>A copy, with the default in place of each zero.</summary>
        internal JoinOptions Settled()
        {
            JoinOptions copy = (JoinOptions)MemberwiseClone(), defaults = new JoinOptions();
            if (FromTurn == 0) copy.FromTurn = defaults.FromTurn;
            if (ReconnectFor <= TimeSpan.Zero) copy.ReconnectFor = defaults.ReconnectFor;
            if (Silence <= TimeSpan.Zero) copy.Silence = defaults.Silence;
            copy.Udp &= Platform.HasThreads;
            return copy;
        }

        internal Dictionary<string, string> Metadata(uint nextTurn)
        {
            var metadata = new Dictionary<string, string>
            {
                { "encoding", "protobuf" }, { "from_turn", nextTurn.ToString(CultureInfo.InvariantCulture) },
                { "acks", "true" }, { "packed", "true" }, { "frame_kb", "256" }, { "batch", "true" }, { "probes", "true" },
                { "desyncs", "true" }, { "deltas", "true" }, { "commands", CommandToken },
            };
            if (Spectator || Referee) metadata["role"] = Referee ? "referee" : "spectator";
            // A game that has begun to play wants the turns that it missed, not a jump.
            if (Snapshot && nextTurn == FromTurn) metadata["snapshot"] = "true";
            if (!NakamaSocket) metadata["websocket"] = "true";
            if (Udp)
                foreach (var pair in UdpLink.Metadata) metadata[pair.Key] = pair.Value;
            return metadata;
        }
    }
}
