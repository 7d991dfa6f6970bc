using System;
using System.Collections.Generic;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>The messages that a lost connection or a full queue must not swallow, and that are safe to repeat.</summary>
    internal sealed class Pending
    {
        /// <summary>Past this many, a Draw goes out once only.</summary>
        const int MaxDraws = 64;

        sealed class Kept<T> where T : IMessage, IReusable<T>
        {
            public T Message;
            public bool Has;

            public void Set(IMessage message)
            {
                Message.CopyFrom((T)message);
                Has = true;
            }

            public void Repeat(Action<IMessage> send)
            {
                if (Has) send(Message);
            }
        }

        readonly Kept<Pick> pick = new Kept<Pick> { Message = new Pick() };
        readonly Kept<Ready> ready = new Kept<Ready> { Message = new Ready() };
        readonly Kept<Result> result = new Kept<Result> { Message = new Result() };
        readonly Kept<Steer> steer = new Kept<Steer> { Message = new Steer() };
        readonly Kept<Follow> follow = new Kept<Follow> { Message = new Follow() };
        /// <summary>Bounds, by id.</summary>
        readonly Dictionary<uint, uint> draws = new Dictionary<uint, uint>();
        /// <summary>This player, as the lobby last had them.</summary>
        readonly LobbyPlayer shown = new LobbyPlayer();
        uint slot;
        bool started, paused;

        public Receipts Receipts { get; } = new Receipts();

        /// <summary>Says whether the next connection will get the message, or has no use for it.</summary>
        public bool Keep(IMessage message)
        {
            switch (message.ClientOp)
            {
                case Op.Pick: pick.Set(message); return true;
                case Op.Ready: ready.Set(message); return true;
                case Op.Pause: paused = ((Pause)message).Paused; return true;
                case Op.Steer: steer.Set(message); return true;
                case Op.Follow: follow.Set(message); return true;
                case Op.Result:
                    if (!result.Has) result.Set(message);
                    return true;
                case Op.Draw:
                    if (draws.Count >= MaxDraws) return false;
                    draws[((Draw)message).Id] = ((Draw)message).Bound;
                    return true;
                default: return false;
            }
        }

        /// <summary>Forgets what an event has settled, and says whether it is the game's to see.</summary>
        public bool Observe(object e)
        {
            if (e is Turn)
            {
                foreach (var drawn in ((Turn)e).Draws) Answered(drawn);
            }
            else if (e is Pong pong && pong.Id == Stream.KeepAliveId)
            {
                Receipts.Pong();
                return false;
            }
            else if (e is Welcome)
            {
                slot = ((Welcome)e).Slot;
                Receipts.Move.Has = false;
            }
            else if (e is Lobby)
            {
                foreach (var player in ((Lobby)e).Players)
                    if (player.Slot == slot) shown.CopyFrom(player);
            }
            else if (e is Travel)
            {
                started = ready.Has = pick.Has = result.Has = steer.Has = follow.Has = Receipts.State.Has = false;
                draws.Clear();
                Receipts.Restart(0, null);
            }
            else if (e is Start) started = true;
            else if (e is Drawn) Answered((Drawn)e);
            else if (e is Correction) Receipts.Move.Has = false;
            else if (e is Refusal) Refused((Refusal)e);
            return true;
        }

        /// <summary>Sends what is due every second, since Nakama drops messages in silence when a match's queue is full.</summary>
        public void Unconfirmed(Action<IMessage> send)
        {
            if (!started && !pick.Message.Data.SameAs(shown.Pick)) pick.Repeat(send);
            if (!started && !shown.Ready) ready.Repeat(send);
            result.Repeat(send);
        }

        /// <summary>Sends what a new connection needs.</summary>
        public void Reconnected(Action<IMessage> send)
        {
            shown.Clear();
            if (paused) send(new Pause { Paused = true });
            if (Receipts.Move.Has)
            {
                var move = (Move)Receipts.Move.Decode(new Move());
                move.Epoch = null; // It counts afresh on each connection.
                send(move);
            }
            if (Receipts.State.Has) send(Receipts.State.Decode(new SetState()));
            steer.Repeat(send);
            follow.Repeat(send);
            foreach (var draw in draws.OrderBy(pair => pair.Key)) send(new Draw { Id = draw.Key, Bound = draw.Value });
            Unconfirmed(send);
        }

        void Answered(Drawn drawn)
        {
            if (drawn.Slot == slot) draws.Remove(drawn.Id);
        }

        /// <summary>
        /// Drops what the game was told had failed, so that it cannot take effect by surprise.
        /// The rate limit is no such failure for a player's last word.
        /// </summary>
        void Refused(Refusal refusal)
        {
            if (refusal.OpCode == Op.Draw) draws.Clear(); // A refusal does not say which.
            if (refusal.Code == "rate_limited") return;
            switch (refusal.OpCode)
            {
                case Op.Pick: pick.Has = false; break;
                case Op.Ready: ready.Has = false; break;
                case Op.Result: result.Has = false; break;
                case Op.Steer: steer.Has = false; break;
                case Op.Follow: follow.Has = false; break;
                case Op.Move: Receipts.Move.Has = false; break;
                case Op.SetState: Receipts.State.Has = false; break;
            }
        }
    }
}
