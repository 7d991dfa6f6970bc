namespace Douki
{
    /// <summary>The state of a match's connection.</summary>
    public enum ConnectionState
    {
        /// <summary>Messages flow. A match begins so, with no event to say it.</summary>
        Connected,
        /// <summary>The connection is lost, and the client is looking for a way back.</summary>
        Reconnecting,
        /// <summary>There will be no more events.</summary>
        Closed,
    }

    /// <summary>A change in the connection. The last event is one that is Closed.</summary>
    public sealed class Status
    {
        /// <summary>The new state.</summary>
        public ConnectionState State;
        /// <summary>Why it is Reconnecting or Closed; null once a match has ended in good order.</summary>
        public DoukiException Error;
    }

    /// <summary>A message that the client skipped. The match goes on.</summary>
    public sealed class Fault
    {
        /// <summary>What was wrong with it.</summary>
        public DoukiException Error;
    }

    /// <summary>
    /// A message that Send took, and that went down with its connection.
    /// It may have arrived all the same if the match has closed, or the seat or the server is a new one.
    /// </summary>
    public sealed class Lost
    {
        /// <summary>A ClientEvent, a Hit or a Command, which is the game's to keep.</summary>
        public Wire.IMessage Message;
    }

    /// <summary>The match was resumed from a save that lacks the last of this player's answered commands. They do not run again.</summary>
    public sealed class Undone
    {
        /// <summary>How many.</summary>
        public uint Count;
    }

    /// <summary>The server wants the state of a desync's turn, for <c>douki desync</c>. A runner answers it.</summary>
    public sealed class StateWanted
    {
        /// <summary>The turn.</summary>
        public uint Turn;
    }

    /// <summary>A game's whole state after a turn, checked against the hash that a majority or the referee vouched for.</summary>
    public sealed class GameSnapshot
    {
        /// <summary>The turn. 0 means: begin again from Start.</summary>
        public uint Turn;
        /// <summary>The state, which is the game's to keep. It is empty for turn 0.</summary>
        public byte[] State;
    }
}
