using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Turns the messages of any number of connections into one unbroken run of events. It does no I/O.
    /// What it emits is valid until the next Receive.
    /// </summary>
    internal sealed class Stream
    {
        /// <summary>Marks the client's own pings, whose answers the game does not see.</summary>
        public const uint KeepAliveId = uint.MaxValue;

        /// <summary>Bounds what waits for a kill-cam's last part.</summary>
        const int MaxKillCamFrames = 1 << 16;

        readonly Action<object> emit;
        readonly Action<uint> ack;
        readonly Dictionary<int, IMessage> reused = new Dictionary<int, IMessage>();
        readonly SnapshotAssembly assembly = new SnapshotAssembly();
        readonly KnownRoster roster = new KnownRoster();
        readonly DrawLog draws = new DrawLog();
        readonly World withoutNotices = new World();
        KillCam killCam; // The parts so far.
        byte[] commitment;

        public Stream(uint fromTurn, Action<object> emit, Action<uint> ack)
        {
            NextTurn = fromTurn;
            this.emit = emit;
            this.ack = ack;
        }

        /// <summary>Null before the first connection, and between zones.</summary>
        public Welcome Welcome { get; private set; }

        public uint NextTurn { get; private set; }

        public bool Started => commitment != null;

        public KnownWorld View { get; } = new KnownWorld();

        /// <summary>Begins a connection, on which the server describes the world and the roster afresh.</summary>
        public void Welcomed(Welcome welcome)
        {
            if (Welcome == null || Welcome.Slot != welcome.Slot || Welcome.Entity != welcome.Entity) emit(welcome);
            Welcome = welcome;
            assembly.Reset();
            killCam = null;
            View.Restart(welcome.Entity);
            roster.Stale = true;
        }

        /// <summary>Takes one message. An error means that the connection has nothing more to give.</summary>
        public DoukiException Receive(int op, byte[] data, int offset, int count)
        {
            if (op == Op.Welcome || op == Op.Ticket) return null; // These two are the connection's.
            IMessage message;
            if (!reused.TryGetValue(op, out message))
            {
                if ((message = Op.NewServerMessage(op)) == null) return null;
                reused[op] = message;
            }
            if (message.Decode(data, offset, count)) return Accept(op, message);
            var fault = Fault("the message of op code " + op + " cannot be read");
            return op == Op.World ? fault : null;
        }

        public DoukiException Accept(int op, IMessage message)
        {
            switch (op)
            {
                case Op.Turns: return Turns((Turns)message);
                case Op.World: return World((World)message);
                case Op.Refusal: return Refusal((Refusal)message);
                case Op.Travel: return DoukiException.Travelled((Travel)message);
                case Op.End: return End((End)message);
                case Op.ServerSnapshot:
                    SnapshotPart((Snapshot)message);
                    return null;
                case Op.KillCam:
                    KillCamPart((KillCam)message);
                    return null;
                case Op.SnapshotWanted:
                    var wanted = (SnapshotWanted)message;
                    if (wanted.Desync != true) break;
                    emit(new StateWanted { Turn = wanted.Turn });
                    return null;
                case Op.Start:
                    if (Started) return null;
                    commitment = ((Start)message).Commitment.ToArray();
                    break;
                case Op.Roster:
                    if ((message = roster.Apply((Roster)message)) == null) return null;
                    break;
                case Op.Correction:
                    View.Epoch = ((Correction)message).Epoch ?? 0;
                    break;
                case Op.Drawn:
                    draws.Add((Drawn)message);
                    break;
            }
            emit(message);
            return null;
        }

        /// <summary>Empties the view and the roster, whose ids mean something else in the next zone, and starts afresh.</summary>
        public void Depart(Travel to)
        {
            if (Welcome == null) return;
            var left = View.Clear();
            if (left.Left.Count > 0) emit(left);
            roster.Stale = true;
            var gone = roster.Apply(new Roster());
            if (gone != null) emit(gone);
            Welcome = null;
            commitment = null;
            NextTurn = 1;
            draws.Clear();
            emit(to);
        }

        /// <summary>Whether a refusal comes with removal from the match.</summary>
        public static bool IsRemoval(Refusal refusal)
        {
            string code = refusal.Code;
            return code == "lagging" || code == "stalled" || code == "replaced" || code == "removed" || code == "try_again";
        }

        public DoukiException Turn(Turn turn)
        {
            if (turn.Number < NextTurn) return null;
            if (turn.Number > NextTurn) return DoukiException.Malformed("turn " + turn.Number + " came where turn " + NextTurn + " was due");
            if (!PackedInputs.Unpack(turn)) return Fault("turn " + turn.Number + ": its packed inputs are cut off, or name no slot");
            NextTurn = unchecked(NextTurn + 1);
            foreach (var drawn in turn.Draws) draws.Add(drawn);
            emit(turn);
            return null;
        }

        DoukiException Turns(Turns batch)
        {
            foreach (var turn in batch.Items)
            {
                var error = Turn(turn);
                if (error != null) return error;
            }
            if (batch.Behind > 0) ack(unchecked(NextTurn - 1));
            return null;
        }

        /// <summary>Reports a malformed message. The error is for one that later messages build on.</summary>
        DoukiException Fault(string what)
        {
            var error = DoukiException.Malformed(what);
            emit(new Fault { Error = error });
            return error;
        }

        void SnapshotPart(Snapshot part)
        {
            string problem;
            var snapshot = assembly.Add(part, out problem);
            if (problem != null) Fault("snapshot of turn " + part.Turn + ": " + problem);
            if (snapshot == null) return;
            NextTurn = unchecked(snapshot.Turn + 1);
            emit(snapshot);
        }

        /// <summary>The whole is a new message, since a playback keeps it.</summary>
        void KillCamPart(KillCam part)
        {
            killCam = killCam ?? new KillCam();
            if (killCam.Frames.Count < MaxKillCamFrames)
                foreach (var frame in part.Frames) killCam.Frames.Add(frame);
            if (part.More) return;
            killCam.Slot = part.Slot;
            killCam.Label = part.Label;
            emit(killCam);
            killCam = null;
        }

        DoukiException World(World update)
        {
            bool first = View.Stale;
            if (!View.Apply(update)) return Fault("the World of tick " + update.Tick + " does not fit the view");
            if (update.More) return null;
            if (update.Events.Count + update.Verdicts.Count == 0)
            {
                update.VerdictPlaces.Clear();
                emit(update);
                return null;
            }
            if (first || HasNews(update))
            {
                withoutNotices.CopyFrom(update);
                withoutNotices.Events.Clear();
                withoutNotices.Verdicts.Clear();
                withoutNotices.VerdictPlaces.Clear();
                emit(withoutNotices);
            }
            int taken = 0;
            for (int i = 0; i < update.Verdicts.Count; i++)
            {
                while (i < update.VerdictPlaces.Count && taken < update.VerdictPlaces[i] && taken < update.Events.Count) emit(update.Events[taken++]);
                emit(update.Verdicts[i]);
            }
            while (taken < update.Events.Count) emit(update.Events[taken++]);
            return null;
        }

        static bool HasNews(World w) =>
            w.Entered.Count + w.Moved.Count + w.Left.Count + w.Changed.Count > 0 || w.HasPrivateState || w.HasMatchState || w.Speed.HasValue || w.Following.HasValue ||
            w.Radius.HasValue || w.DashTicks.HasValue || w.Opened.Count + w.Closed.Count > 0;

        DoukiException Refusal(Refusal refusal)
        {
            emit(refusal);
            return IsRemoval(refusal) ? DoukiException.Refused(refusal, Cause.Removed) : null;
        }

        DoukiException End(End end)
        {
            if (end.Reason == "shutdown" && end.Secret.Length == 0)
                return new DoukiException("disconnected", "the server is shutting down") { Cause = Cause.Shutdown };
            emit(end);
            if (Started && !draws.Verify(commitment, end.Secret.ToArray()))
                return new DoukiException("unfair_draw", "the server's draws do not match its commitment");
            return DoukiException.Over();
        }
    }
}
