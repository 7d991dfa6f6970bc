using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Plays a lockstep game: it times inputs, steps the game, sends checksums and snapshots, and repairs a desync.
    /// It has no thread and no clock. Use it from one thread.
    /// </summary>
    public sealed partial class Runner
    {
        // Each predicted turn holds a saved state.
        private const uint MaxRollback = 120;
        private const uint DefaultStepsPerUpdate = 32;

        // Such a gap between two updates marks a game in the background. It draws nothing, so its updates may be longer.
        private const long IdleGap = 500 * Nanos.Millisecond, IdleStepFactor = 8;

        private readonly ISession session;
        private readonly Func<Start, IGame> begin;
        private readonly bool repeatOps;
        private readonly uint stepsPerUpdate;
        private readonly GameSnapshot from;
        private readonly Action<Turn, Bytes> onConfirmed;
        private readonly Func<uint, byte[]> onInput;
        private readonly Terms terms;

        private readonly Head head = new Head();
        private readonly RoundTrip trip = new RoundTrip();
        private readonly TurnQueue turns = new TurnQueue();
        private readonly EventCopies copies = new EventCopies();
        private readonly List<object> events = new List<object>(16);
        private readonly Bytes initial = new Bytes();
        private readonly Turn guess = new Turn();
        private readonly Confirmations confirmations;
        private readonly Playout playout;
        private readonly OpTracker ops;
        private readonly InputTimer inputs;
        private readonly Voucher voucher;
        private readonly Witness witness;
        private readonly Repairer repairer;

        private Rollback game; // Null before Start.
        private uint rollback;
        private long now;
        private bool idle, offline, over;
        private object last; // End or Closed, held back until every turn has been played.
        private ExceptionDispatchInfo failure;

        // Set within Confirmed and Input, whose exceptions do the game's state no harm. One leaves it set for the next update.
        private bool calling;

        /// <summary>Takes over a match's events, none of which may have been taken since Start.</summary>
        /// <param name="session">A match, or a <see cref="LocalMatch"/>.</param>
        /// <param name="begin">Called once, when the match starts, for the game in its first state.</param>
        /// <param name="options">Null for the defaults.</param>
        /// <exception cref="DoukiException">The label is malformed, or has no lockstep section.</exception>
        public Runner(ISession session, Func<Start, IGame> begin, RunnerOptions options = null)
        {
            this.session = session ?? throw new ArgumentNullException(nameof(session));
            this.begin = begin ?? throw new ArgumentNullException(nameof(begin));
            options = options ?? new RunnerOptions();
            terms = new Terms(session.Welcome.Label);
            head.Turn = session.Welcome.Turn;
            Rollback = options.Rollback;
            repeatOps = options.RepeatOps;
            stepsPerUpdate = options.StepsPerUpdate == 0 ? DefaultStepsPerUpdate : options.StepsPerUpdate;
            from = options.From;
            onConfirmed = options.Confirmed;
            onInput = options.Input;
            if (onConfirmed != null) confirmations = new Confirmations();
            playout = new Playout(terms);
            ops = new OpTracker(terms.Strict, events.Add);
            inputs = new InputTimer(session, terms, head, trip, ops, onInput == null ? null : new Func<uint, byte[]>(AskInput));
            voucher = new Voucher(session);
            witness = new Witness(terms, voucher);
            repairer = new Repairer(session, terms, events.Add);
        }

        /// <summary><see cref="RunnerOptions.Rollback"/>, which may change in mid-match. The game is never shown going back for it.</summary>
        public uint Rollback
        {
            get => rollback;
            set => rollback = Math.Min(value, MaxRollback);
        }

        /// <summary>How many turns after the newest received an op that is queued now will apply.</summary>
        public uint InputDelay => inputs.TurnAt(now) - head.Turn;

        /// <summary>How far, from 0 to 1, to draw from the state before the last step to the state after it.</summary>
        public double Fraction => playout.Progress;

        /// <summary>The position as of the last Update.</summary>
        public RunnerProgress Progress => new RunnerProgress
        {
            Confirmed = game?.Confirmed ?? 0,
            Shown = game?.Predicted ?? 0,
            Behind = Behind,
            Rollbacks = game?.Rollbacks ?? 0,
            RoundTrip = Nanos.ToTime(trip.Mean),
            MissedInputs = inputs.Missed,
        };

        private uint Slot => session.Welcome.Slot;

        private uint Behind => head.Turn - Math.Min(game?.Confirmed ?? 0, head.Turn);

        private bool CatchingUp => Behind > terms.LevelTurns;

        /// <summary>
        /// Does a frame's work. It returns the events that are the game's to handle, good until the next call: all but turns and the
        /// runner's own traffic, and also <see cref="Dropped"/> and <see cref="Repair"/>. A <see cref="GameSnapshot"/> has already been
        /// loaded, and End follows the last turn.
        /// </summary>
        /// <param name="time">The time since any fixed moment, such as a Stopwatch's Elapsed.</param>
        /// <remarks>
        /// An exception from Confirmed or Input is thrown once, and the next call goes on with no event lost.
        /// Any other is final, and every later call throws it again. It is the game's own, or says that the game's
        /// state cannot be sent, or that the turns do not begin where the game stands.
        /// </remarks>
        public List<object> Update(TimeSpan time)
        {
            failure?.Throw();
            if (!calling)
            {
                events.Clear();
                copies.Release();
            }
            calling = false;
            idle = game != null && Nanos.Of(time) - now >= IdleGap;
            now = Nanos.Of(time);
            try
            {
                (session as LocalMatch)?.Advance(now);
                Receive();
                if (game != null) Play();
                if (!offline) Send();
            }
            catch (Exception e) when (!calling)
            {
                failure = ExceptionDispatchInfo.Capture(e);
                throw;
            }
            if (last != null && turns.Count == 0)
            {
                over = true;
                ops.Abandon();
                events.Add(last);
                last = null;
            }
            return events;
        }

        /// <summary>
        /// Adds a copy of an op to the next input. It will be in exactly one turn, or come back as <see cref="Dropped"/>.
        /// Ops keep their order, except that one which missed its turn may follow later ones.
        /// </summary>
        /// <exception cref="DoukiException">The player is a spectator, or the match is closed.</exception>
        /// <exception cref="ArgumentException">The op is over 1,024 bytes.</exception>
        /// <exception cref="InvalidOperationException">1,024 ops are already waiting.</exception>
        public void Queue(byte[] op) => Queue(op ?? throw new ArgumentNullException(nameof(op)), 0, op.Length);

        /// <summary>Is <see cref="Queue(byte[])"/> for a part of an array.</summary>
        public void Queue(byte[] op, int offset, int count)
        {
            if (Slot == 0) throw new DoukiException("not_allowed", "a spectator has no inputs");
            if (over) throw new DoukiException("closed", "the match is closed");
            ops.Add(op, offset, count, head.Turn, now);
        }

        /// <summary>
        /// Gives a copy of this game's state after the turn of a Desync, to compare with another player's.
        /// It is null unless the runner reported a checksum for that turn, within about the last four seconds.
        /// </summary>
        public byte[] StateAt(uint turn) => voucher.Checked(turn)?.ToArray();

        private void Send()
        {
            trip.PingIfDue(session, now);
            if (game != null && Slot != 0 && !CatchingUp) inputs.Send(game.Predicted, idle, now);
            repairer.Send(now);
            voucher.Send(now);
        }

        // Moves the game to the turn that is due: by confirmed turns as far as they go, then by guesses.
        private void Play()
        {
            uint shown = game.Predicted, horizon = Math.Max(shown, Horizon());
            uint due = Math.Min(shown + playout.Advance(horizon - shown, now), horizon);
            for (long steps = stepsPerUpdate * (idle ? IdleStepFactor : 1); turns.Count > 0 && game.Confirmed < due; steps--)
            {
                if (steps == 0) return;
                Confirm(turns.Take());
            }
            if (last != null && turns.Count == 0)
            {
                game.Rewind();
                return;
            }
            while (game.Predicted < due) game.Predict(Guess(game.Predicted + 1));
        }

        // The last turn that may be shown. A guess goes no further than this player's own inputs are certain.
        private uint Horizon()
        {
            uint received = game.Confirmed + (uint)turns.Count;
            if (rollback == 0 || offline || Slot == 0 || CatchingUp) return received;
            return Math.Max(received, Math.Min(inputs.CertainAt(now), received + rollback));
        }

        // The inputs expected in a turn, in slot order: this player's own, and perhaps the others' last.
        private Turn Guess(uint turn)
        {
            guess.Clear();
            guess.Number = turn;
            uint slot = Slot;
            RepeatOthers(0, slot - 1L);
            NamedInput own = ops.Find(turn);
            if (own != null && own.Ops.Count > 0)
            {
                SlotInput input = guess.Inputs.Add();
                input.Slot = slot;
                own.CopyOpsTo(input.Ops);
            }
            RepeatOthers(slot + 1L, uint.MaxValue);
            return guess;
        }

        private void RepeatOthers(long firstSlot, long lastSlot)
        {
            if (!repeatOps || turns.Last == null) return;
            foreach (SlotInput input in turns.Last.Inputs)
            {
                if (input.Slot >= firstSlot && input.Slot <= lastSlot) guess.Inputs.Add().CopyFrom(input);
            }
        }

        private void Confirm(Turn turn)
        {
            game.Confirm(turn);
            repairer.Played(game);
            if (!repairer.AwaitsSnapshot && Slot != 0 && last == null) witness.Report(game, head.Turn - turn.Number);
            if (onConfirmed == null || !confirmations.IsNews(turn.Number, game.State())) return;
            calling = true;
            onConfirmed(turn, game.State());
            calling = false;
        }

        private byte[] AskInput(uint turn)
        {
            calling = true;
            byte[] op = onInput(turn);
            calling = false;
            return op;
        }
    }
}
