using System;
using System.Collections.Generic;
using Douki.Declared;
using Douki.Wire;

namespace Douki
{
    /// <summary>Checks with no server that a game is deterministic.</summary>
    public static class SyncTest
    {
        // How many turns it goes back, and so how often it repeats each one.
        private const int Depth = 8;

        /// <summary>
        /// After each turn it goes back up to eight, plays them again and compares the states.
        /// It runs on one machine, so it cannot see floating-point results that differ between processors.
        /// </summary>
        /// <exception cref="SyncException">A turn gave two different states.</exception>
        public static void Run(IGame game, IEnumerable<Turn> turns)
        {
            Bytes before = new Bytes(), again = new Bytes();
            var recent = new Queue<PlayedTurn>();
            States.Save(game, before);
            foreach (Turn turn in turns)
            {
                var played = new PlayedTurn();
                played.Play(game, turn);
                recent.Enqueue(played);
                if (recent.Count > Depth) before = recent.Dequeue().State;
                game.Load(before);
                foreach (PlayedTurn first in recent)
                {
                    game.Step(first.Turn);
                    States.Save(game, again);
                    if (!again.SameAs(first.State)) throw Failure(game, first.Turn.Number, first.State.ToArray(), again.ToArray());
                }
            }
        }

        private static SyncException Failure(IGame game, uint turn, byte[] first, byte[] second) =>
            new SyncException(turn, first, second, Diff.Of(second, first, game as Message));
    }

    /// <summary>Names the first turn that gave two different states.</summary>
    public sealed class SyncException : Exception
    {
        internal SyncException(uint turn, byte[] first, byte[] second, List<string> differences) : base(Describe(turn, differences))
        {
            Differences = differences;
            Turn = turn;
            First = first;
            Second = second;
        }

        /// <summary>The turn's number.</summary>
        public uint Turn { get; }

        /// <summary>What Save gave after that turn the first time.</summary>
        public byte[] First { get; }

        /// <summary>What Save gave when the turn was played again.</summary>
        public byte[] Second { get; }

        /// <summary>How the second differs from the first: by field if the state is declared, or else by byte.</summary>
        public IReadOnlyList<string> Differences { get; }

        private static string Describe(uint turn, List<string> differences) =>
            $"turn {turn} is not deterministic: played again, its state has\n  {string.Join("\n  ", differences)}\n" +
            "look for private randomness, dictionary order, a clock, or state that is not saved";
    }
}
