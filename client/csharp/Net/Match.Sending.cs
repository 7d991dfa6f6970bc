using System;
using Douki.Wire;

namespace Douki
{
    public sealed partial class Match
    {
        /// <summary>This leaves room for an envelope within Nakama's 4 KB, past which it closes the socket.</summary>
        const int MaxPayloadBytes = 4000;
        /// <summary>This spaces a snapshot's parts, so that they fit beside 60 inputs a second.</summary>
        static readonly TimeSpan UploadInterval = TimeSpan.FromMilliseconds(30);

        readonly Pending pending = new Pending();
        readonly Merger merger;
        readonly Action<IMessage> write;
        readonly Bytes encoded = new Bytes();
        readonly Ack ack = new Ack();
        readonly Probe probe = new Probe();
        readonly Ping keepAlive = new Ping { Id = Stream.KeepAliveId };
        SnapshotCutter upload;
        TimeSpan nextPartAt;

        /// <summary>
        /// Sends any message that a client may send, which the caller may then use again. Past 60 a second, each Steer, Move or
        /// SetState waits a moment, and only the newest of its kind goes out. Ready, Pick, Result, the latest Steer and Follow,
        /// and each unanswered Draw are sent again after a reconnect. For the others it gives false while there is no connection.
        /// A ClientEvent, a Hit or a Command that a dying connection swallows comes back as <see cref="Lost"/>.
        /// </summary>
        /// <exception cref="ArgumentException">It is not a client's message, or is over 4,000 bytes.</exception>
        public bool Send(IMessage message)
        {
            int op = message.ClientOp;
            if (op == 0) throw new ArgumentException("a client does not send a " + message, nameof(message));
            if (Encode(message).Length > MaxPayloadBytes)
                throw new ArgumentException("a " + message + " of " + encoded.Length + " bytes is over the limit of " + MaxPayloadBytes, nameof(message));
            if (State == ConnectionState.Closed) return false;
            bool kept = pending.Keep(message), sent = connection != null;
            if (sent && (op == Op.Steer || op == Op.Move || op == Op.SetState))
            {
                merger.Send(op, encoded, Timing.Now);
            }
            else if (sent)
            {
                // The first two are judged from where the player stands. After the last, no frame may run for a long time.
                if (op == Op.Hit || op == Op.ClientEvent || op == Op.Pause) merger.Flush();
                sent = connection.Send(op, encoded);
            }
            if (sent) pending.Receipts.Sent(message);
            if (op == Op.Quit) Dispose(); // Or the client would take the seat again.
            return sent || kept;
        }

        /// <summary>Gives up the seat for good, and disposes of the match. It gives false if the server could not be told.</summary>
        public bool Quit() => Send(new Quit());

        /// <summary>Tells the server the hash of the game's state after a turn. A runner does this itself.</summary>
        /// <exception cref="ArgumentException">The state is empty, or over 2 MiB.</exception>
        public bool Vouch(GameSnapshot snapshot) => Send(new SnapshotCutter(snapshot).Part);

        /// <summary>
        /// Answers SnapshotWanted. The following frames send about 65 KB a second, so leave the state as it is.
        /// A lost connection ends the upload. A runner does this itself.
        /// </summary>
        /// <exception cref="ArgumentException">The state is empty, or over 2 MiB.</exception>
        public bool Upload(GameSnapshot snapshot)
        {
            var cutter = new SnapshotCutter(snapshot);
            if (connection != null) upload = cutter;
            return connection != null;
        }

        Bytes Encode(IMessage message)
        {
            encoded.Clear();
            message.Encode(encoded);
            return encoded;
        }

        bool Write(IMessage message) => connection != null && connection.Send(message.ClientOp, Encode(message));

        /// <summary>It may fail unheeded: the next connection starts from the same turn.</summary>
        void Acknowledge(uint turn)
        {
            ack.Turn = turn;
            Write(ack);
        }

        /// <summary>Sends the client's own, if one is wanted or due.</summary>
        void Ping(bool wanted)
        {
            if (!pending.Receipts.Ping(wanted)) return;
            merger.Flush(); // Its answer will be taken as proof of these.
            Write(keepAlive);
        }

        void DoChores(TimeSpan now)
        {
            merger.Release(now);
            if (upload != null && now >= nextPartAt)
            {
                nextPartAt = now + UploadInterval;
                if (!upload.MoveNext() || !Write(upload.Part)) upload = null;
            }
            connection.UpdateLink();
            if (!silence.Due(Elapsed)) return;
            silence.Check(connection.TakeHeard(), Elapsed);
            if (silence.Dead) connection.Fail(DoukiException.Disconnected("nothing heard for " + options.Silence.TotalSeconds + " s"));
            Ping(silence.Quiet);
            if (!options.NoReconnect && !connection.CheckSocket()) ReplaceConnection();
            pending.Unconfirmed(write);
            SendCommands();
            client.User.KeepFresh();
        }
    }
}
