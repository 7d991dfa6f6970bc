using System;
using System.Collections.Generic;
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
                    if (!again.SameAs(first.State)) throw new SyncException(first.Turn.Number, first.State.ToArray(), again.ToArray());
                }
            }
        }
    }

    /// <summary>Names the first turn that gave two different states.</summary>
    public sealed class SyncException : Exception
    {
        internal SyncException(uint turn, byte[] first, byte[] second) : base(Describe(turn, first, second))
        {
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

        private static string Describe(uint turn, byte[] first, byte[] second)
        {
            int at = 0;
            while (at < Math.Min(first.Length, second.Length) && first[at] == second[at]) at++;
            return $"turn {turn} is not deterministic: played again, its saved state differs at byte {at}; " +
                "look for private randomness, dictionary order, a clock, or state that Save or Load leaves out";
        }
    }
}
