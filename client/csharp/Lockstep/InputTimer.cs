using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>The newest turn known to have gone out, and when that became known.</summary>
    internal sealed class Head
    {
        public uint Turn;
        public long At;

        public void WentOut(uint turn, long now)
        {
            if (turn <= Turn) return;
            Turn = turn;
            At = now;
        }
    }

    /// <summary>Chooses the turn for each input, and sends it until the server has it.</summary>
    internal sealed class InputTimer
    {
        // How long a strict match may wait before the input that it needs is sent again.
        // During a flood the server does not announce every message that it drops.
        private const long StrictResend = Nanos.Second;

        // How far the match may play on, in turns' time, before an op that waits for it is stale.
        private const long OpLife = 5 * Nanos.Second;

        // The next turn, which would be named anyway, and one more.
        private const uint SpareReachTurns = 2;

        // Held inputs go out earlier by a turn for each that misses, and later again by a turn after each quiet spell.
        private const uint FirstMargin = 1, MaxMargin = 8;
        private const long MarginDecay = 10 * Nanos.Second;

        private readonly ISession session;
        private readonly Terms terms;
        private readonly Head head;
        private readonly RoundTrip trip;
        private readonly OpTracker ops;
        private readonly Func<uint, byte[]> held;
        private readonly Input message = new Input();

        // The last turn that Reach named, and the first that was named with the present margin.
        private uint reached, marginFrom;
        private uint margin;
        private long marginAt;
        private uint uncounted;

        /// <summary>The turns without the held op, from the first that it was asked for up to uncounted.</summary>
        public int Missed { get; private set; }

        public InputTimer(ISession session, Terms terms, Head head, RoundTrip trip, OpTracker ops, Func<uint, byte[]> held)
        {
            this.session = session;
            this.terms = terms;
            this.head = head;
            this.trip = trip;
            this.ops = ops;
            this.held = held;
            margin = held == null ? 0 : FirstMargin;
        }

        public int OpCode => message.ClientOp;

        private uint TurnsInFlight => 1 + terms.TurnsIn(trip.Slow);

        public void Started(long now) => marginAt = now;

        /// <summary>The first turn that an input sent now should be in time for, within lead_turns of the turn that the server will then be at.</summary>
        public uint TurnAt(long now)
        {
            // A strict server may be waiting for this very input, so it may not have moved at all.
            if (terms.Strict) return head.Turn + Math.Min(TurnsInFlight, Math.Max(terms.LeadTurns, 1));
            return Math.Min(ServerTurn(trip.Slow, now) + margin, ServerTurn(trip.Fast, now) + terms.LeadTurns);
        }

        /// <summary>The last turn for which this player's own inputs are certain.</summary>
        public uint CertainAt(long now) => terms.Strict || held != null ? ops.Named : Math.Max(ops.Named, TurnAt(now) - 1);

        /// <summary>Names what is due. No new input names a turn up to shown, the game's own. Strict turns do not wait for idle ones.</summary>
        public void Send(uint shown, bool idle, long now)
        {
            Expire(now);
            uint turn = TurnAt(now);
            if (terms.Strict)
            {
                NameThrough(head.Turn, turn);
            }
            else if (held != null)
            {
                RelaxMargin(now);
                NameThrough(Math.Min(ServerTurn(trip.Fast, now), turn) - 1, turn);
            }
            else if (ops.HasQueued && turn > ops.Named)
            {
                ops.Name(Math.Max(turn, shown + 1), null);
            }
            foreach (NamedInput input in ops.Inputs)
            {
                bool overdue = terms.Strict && input.Turn == head.Turn + 1 && now - input.SentAt >= StrictResend;
                // One that was turned away must wait until it is surely in reach.
                bool inReach = !input.Early || input.Turn <= head.Turn + 1 + terms.LeadTurns;
                if (overdue || (input.Unsent && inReach && input.Turn > head.Turn)) Transmit(input, idle, now);
            }
        }

        /// <summary>Takes each new turn.</summary>
        public void Settle(Turn turn, long now)
        {
            bool asked = ops.Find(turn.Number) != null, missedHeld = ops.Settle(turn, held == null ? terms.LateTurns : 0);
            if (uncounted > 0 && turn.Number >= uncounted)
            {
                uncounted = turn.Number + 1;
                if (missedHeld || !asked) Missed++;
            }
            if (!missedHeld || terms.Strict || turn.Number < marginFrom) return;
            margin = Math.Min(margin + 1, MaxMargin);
            marginAt = now;
            marginFrom = ops.Named + 1;
        }

        /// <summary>For a new connection, since the old one may have lost any input.</summary>
        public void Restart()
        {
            foreach (NamedInput input in ops.Inputs) input.Unsent = true;
        }

        public void Refused(Refusal refusal, bool catchingUp, long now)
        {
            NamedInput input = ops.Find(refusal.Turn);
            if (refusal.Code == "too_late")
            {
                if (terms.Strict && refusal.Turn >= reached && !catchingUp) Reach(refusal.Turn, now);
            }
            else if (input != null && (refusal.Code == "too_early" || refusal.Code == "rate_limited"))
            {
                input.Unsent = input.Early = true;
            }
            else if (input != null && input.Ops.Count > 0)
            {
                ops.Drop(input.Ops, refusal.Code, refusal.Code + ": " + refusal.Message);
                input.Unsent = terms.Strict;
            }
        }

        // Names turns far enough ahead for one to be in time, since nobody waits for a strict joiner until then.
        // Pings miss a slow commit and a link that has changed, so the turns named since the late one count too.
        private void Reach(uint late, long now)
        {
            Expire(now);
            uint since = ops.Named - Math.Min(late, ops.Named);
            NameThrough(head.Turn, head.Turn + Math.Max(TurnsInFlight, since + SpareReachTurns));
            reached = ops.Named;
        }

        // It goes by turns, so that no op goes stale while the match itself stands still.
        private void Expire(long now) => ops.Expire(head.Turn - Math.Min(head.Turn, terms.TurnsIn(OpLife)), now - OpLife);

        // The turn that the server will be collecting when a message arrives.
        private uint ServerTurn(long roundTrip, long now) => head.Turn + 1 + terms.TurnsIn(Math.Min(now - head.At, RoundTrip.Max) + roundTrip);

        // Leaves no turn after one and up to another without an input.
        private void NameThrough(uint after, uint last)
        {
            for (long turn = Math.Max(ops.Named, after) + 1L; turn <= last; turn++)
            {
                if (held != null && uncounted == 0) uncounted = (uint)turn;
                ops.Name((uint)turn, held?.Invoke((uint)turn));
            }
        }

        private void RelaxMargin(long now)
        {
            if (now - marginAt < MarginDecay) return;
            margin = Math.Max(margin, FirstMargin + 1) - 1;
            marginAt = now;
        }

        private void Transmit(NamedInput input, bool idle, long now)
        {
            uint slot = session.Welcome.Slot;
            if (input.Slot == 0) input.Slot = slot;
            message.Clear();
            message.Turn = input.Turn;
            // What went from a seat that has since lapsed may yet apply, so the new seat must not repeat it.
            if (input.Slot == slot) input.CopyOpsTo(message.Ops);
            message.Idle = idle && terms.Strict;
            message.Exact = held != null && !terms.Strict;
            input.Unsent = !session.Send(message);
            input.SentAt = now;
        }
    }
}
