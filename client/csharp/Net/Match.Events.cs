using System;
using Douki.Wire;

namespace Douki
{
    public sealed partial class Match
    {
        /// <summary>It comes first, and again only in another seat or zone.</summary>
        public event Action<Welcome> ReceivedWelcome;
        /// <summary>Everyone in the lobby, after each change until the start.</summary>
        public event Action<Lobby> ReceivedLobby;
        /// <summary>The match has started. It comes once.</summary>
        public event Action<Start> ReceivedStart;
        /// <summary>Each turn, once and in order. After a snapshot they go on from its turn.</summary>
        public event Action<Turn> ReceivedTurn;
        /// <summary>The state that JoinOptions.Snapshot or a Resync asked for.</summary>
        public event Action<GameSnapshot> ReceivedSnapshot;
        /// <summary>What changed in the player's view.</summary>
        public event Action<World> ReceivedWorld;
        /// <summary>The last seconds of a player's view, for a <see cref="WorldPlayback"/>. It is the caller's to keep.</summary>
        public event Action<KillCam> ReceivedKillCam;
        /// <summary>Who joined and who left, in a match without turns.</summary>
        public event Action<Roster> ReceivedRoster;
        /// <summary>Checksums differed.</summary>
        public event Action<Desync> ReceivedDesync;
        /// <summary>The server asks for a state that this player vouched for.</summary>
        public event Action<SnapshotWanted> ReceivedSnapshotWanted;
        /// <summary>A number that the server drew, in a match without turns.</summary>
        public event Action<Drawn> ReceivedDrawn;
        /// <summary>A Move was refused.</summary>
        public event Action<Correction> ReceivedCorrection;
        /// <summary>The game's own bytes, from an entity in view.</summary>
        public event Action<Event> ReceivedEvent;
        /// <summary>The answer to a Hit.</summary>
        public event Action<Verdict> ReceivedVerdict;
        /// <summary>The rules' answer to a Command that was given to Send.</summary>
        public event Action<Reply> ReceivedReply;
        /// <summary>The match was resumed from a save that lacks some answered commands.</summary>
        public event Action<Undone> CommandsUndone;
        /// <summary>A ClientEvent or a Hit went down with its connection.</summary>
        public event Action<Lost> MessageLost;
        /// <summary>The answer to a Ping.</summary>
        public event Action<Pong> ReceivedPong;
        /// <summary>A message had no effect, or the player is being removed.</summary>
        public event Action<Refusal> ReceivedRefusal;
        /// <summary>The player goes to another zone. The client follows, and the events begin again with Welcome.</summary>
        public event Action<Travel> ReceivedTravel;
        /// <summary>The match has ended.</summary>
        public event Action<End> ReceivedEnd;
        /// <summary>A message had to be skipped.</summary>
        public event Action<Fault> Faulted;
        /// <summary>The connection changed. The last event is one that is Closed.</summary>
        public event Action<Status> StatusChanged;
        /// <summary>Gives the newest WorldView every event, before the game's own handlers.</summary>
        internal Action<object> Raised;

        /// <summary>
        /// Raises the events that are waiting, on the caller's thread. Each one's argument is valid only during the call:
        /// copy what must last. Leave it to a runner if there is one, since both take the same events.
        /// </summary>
        public void Update()
        {
            for (object e = Poll(); e != null; e = Poll())
            {
                Raise(Raised, e);
                Raise(ReceivedWelcome, e);
                Raise(ReceivedLobby, e);
                Raise(ReceivedStart, e);
                Raise(ReceivedTurn, e);
                Raise(ReceivedSnapshot, e);
                Raise(ReceivedWorld, e);
                Raise(ReceivedKillCam, e);
                Raise(ReceivedRoster, e);
                Raise(ReceivedDesync, e);
                Raise(ReceivedSnapshotWanted, e);
                Raise(ReceivedDrawn, e);
                Raise(ReceivedCorrection, e);
                Raise(ReceivedEvent, e);
                Raise(ReceivedVerdict, e);
                Raise(ReceivedReply, e);
                Raise(CommandsUndone, e);
                Raise(MessageLost, e);
                Raise(ReceivedPong, e);
                Raise(ReceivedRefusal, e);
                Raise(ReceivedTravel, e);
                Raise(ReceivedEnd, e);
                Raise(Faulted, e);
                Raise(StatusChanged, e);
            }
        }

        static void Raise<T>(Action<T> handlers, object e) where T : class
        {
            if (handlers != null && e is T) handlers((T)e);
        }
    }
}
