using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Runs a game ahead of its confirmed turns, and takes back the guesses that prove wrong.
    /// While nothing is predicted it only steps the game, and saves it only when asked.
    /// </summary>
    internal sealed class Rollback
    {
        // The most guesses that get their memory before it is needed. Each holds a whole state.
        private const int MaxReserve = 16;

        private readonly IGame game;
        private readonly Queue<PlayedTurn> guesses = new Queue<PlayedTurn>(MaxReserve);
        private readonly Recycler<PlayedTurn> spare;
        private Bytes state = new Bytes();
        private bool saved;

        public Rollback(IGame game, uint depth)
        {
            this.game = game;
            spare = new Recycler<PlayedTurn>(() => new PlayedTurn(), (int)Math.Min(depth, MaxReserve));
        }

        public uint Confirmed { get; private set; }

        public uint Predicted => Confirmed + (uint)guesses.Count;

        public int Rollbacks { get; private set; }

        /// <summary>The state after the confirmed turn, whatever has been predicted. It is good until the next turn is confirmed.</summary>
        public Bytes State()
        {
            if (!saved) States.Save(game, state);
            saved = true;
            return state;
        }

        /// <summary>Plays a guess at the turn after Predicted.</summary>
        public void Predict(Turn turn)
        {
            State();
            PlayedTurn guess = spare.Take();
            guess.Play(game, turn);
            guesses.Enqueue(guess);
        }

        /// <summary>Takes the turn after Confirmed. After a wrong guess the game shows this turn, and the caller predicts the later ones again.</summary>
        public void Confirm(Turn turn)
        {
            if (turn.Number != Confirmed + 1) throw new InvalidOperationException($"turn {turn.Number} cannot follow turn {Confirmed}");
            if (guesses.Count > 0 && WasRight(guesses.Peek().Turn, turn))
            {
                PlayedTurn guess = guesses.Dequeue();
                Bytes old = state;
                state = guess.State;
                guess.State = old;
                spare.Give(guess);
            }
            else
            {
                Rewind();
                game.Step(turn);
                saved = false;
            }
            Confirmed++;
        }

        /// <summary>Takes back every guess.</summary>
        public void Rewind()
        {
            if (guesses.Count == 0) return;
            Rollbacks++;
            Restore(Confirmed, state);
        }

        /// <summary>Loads the state after a turn, which becomes the confirmed one.</summary>
        public void Restore(uint turn, Bytes from)
        {
            game.Load(from);
            if (from != state) state.CopyFrom(from);
            saved = true;
            Confirmed = turn;
            while (guesses.Count > 0) spare.Give(guesses.Dequeue());
        }

        private static bool WasRight(Turn guess, Turn turn)
        {
            if (turn.Joined.Count + turn.Left.Count + turn.Draws.Count + turn.Quit.Count > 0 || guess.Inputs.Count != turn.Inputs.Count) return false;
            for (int i = 0; i < turn.Inputs.Count; i++)
            {
                SlotInput guessed = guess.Inputs[i], real = turn.Inputs[i];
                if (guessed.Slot != real.Slot || guessed.Ops.Count != real.Ops.Count) return false;
                for (int op = 0; op < real.Ops.Count; op++)
                {
                    if (!guessed.Ops[op].SameAs(real.Ops[op])) return false;
                }
            }
            return true;
        }
    }
}
