using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Tunes a <see cref="Runner"/>. The default plays confirmed turns only.</summary>
    public sealed class RunnerOptions
    {
        /// <summary>
        /// How many turns, up to 120, the game may be shown ahead of the server's, so that the player's
        /// own ops take effect at once. Give it the longest round trip to hide, in turns.
        /// </summary>
        public uint Rollback;

        /// <summary>
        /// Guesses that the others do again what they did in the last confirmed turn, which suits ops
        /// that stand for held keys. Otherwise the guess is that they do nothing.
        /// </summary>
        public bool RepeatOps;

        /// <summary>Limits the confirmed turns that one Update plays; 32 if zero.</summary>
        public uint StepsPerUpdate;

        /// <summary>The state to begin from, for a match joined with FromTurn set to the turn after it.</summary>
        public GameSnapshot From;

        /// <summary>
        /// Is given the state after each confirmed turn, and again if a repair changes that state. With rollback,
        /// decide the result here and not in Step. It must neither change nor keep its arguments.
        /// </summary>
        public Action<Turn, Bytes> Confirmed;

        /// <summary>
        /// Is asked once for each turn's op, such as the buttons that are held, and may give null. The op is copied, so one
        /// array can serve every turn. It is in that turn or, if it arrives too late, in none. Queued ops follow it.
        /// </summary>
        public Func<uint, byte[]> Input;
    }

    /// <summary>A <see cref="Runner"/>'s position, for a status line or a loading bar.</summary>
    public struct RunnerProgress
    {
        /// <summary>The last of the server's turns that the game has played.</summary>
        public uint Confirmed;

        /// <summary>The game's turn: <see cref="Confirmed"/>, or later with rollback.</summary>
        public uint Shown;

        /// <summary>Turns that have gone out and are still to be played.</summary>
        public uint Behind;

        /// <summary>Wrong guesses so far.</summary>
        public int Rollbacks;

        /// <summary>Turns that went out without the held input, because it was late or no update came in time to ask for it.</summary>
        public int MissedInputs;

        /// <summary>Smoothed, and without the server's own wait.</summary>
        public TimeSpan RoundTrip;
    }
}
