using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Winds a game to any turn of a <see cref="Recording"/>. A replay holds only inputs, so that means playing them again.
    /// It has no thread and no clock. Use it from one thread.
    /// </summary>
    public sealed class Playback
    {
        // It keeps a saved state every so many turns, but no more than so many states.
        private const int MinTurnsPerKeyframe = 100, MaxKeyframes = 64;

        // Keeps a frame short during a long seek, which then takes several.
        private const int MaxSteps = 200;

        private readonly IGame game;
        private readonly List<Turn> turns;
        private readonly List<Bytes> keyframes = new List<Bytes>();
        private readonly long interval;
        private readonly int spacing;
        private int played;
        private double position; // The turn that is due, with its fraction.
        private TimeSpan? last;

        /// <summary>Calls begin for the game in its first state, and stands at turn 0.</summary>
        /// <exception cref="DoukiException">The label is malformed, or has no lockstep section, or a turn is missing.</exception>
        public Playback(Recording recording, Func<Start, IGame> begin)
        {
            interval = new Terms(recording.Label).Interval;
            recording.CheckTurns(1);
            game = begin(recording.Start);
            turns = recording.Turns;
            spacing = Math.Max(MinTurnsPerKeyframe, turns.Count / MaxKeyframes + 1);
            AddKeyframe();
        }

        /// <summary>1 is the pace at which the match was played. A negative one runs backwards.</summary>
        public double Speed { get; set; } = 1;

        /// <summary>While it is set, only <see cref="Seek"/> moves the game.</summary>
        public bool Paused { get; set; }

        /// <summary>The number of the last turn.</summary>
        public uint Length => (uint)turns.Count;

        /// <summary>The last turn that the game has played.</summary>
        public uint Turn => (uint)played;

        /// <summary>Whether the game has yet to reach the turn that is due.</summary>
        public bool Seeking => played != Target;

        /// <summary>How far, from 0 to 1, to draw from the state before the last step to the state after it.</summary>
        public double Fraction => position - Target + 1;

        private int Target => (int)Math.Ceiling(position);

        /// <summary>
        /// Plays a recording's turns with a referee, and gives its result, or null if it reaches none.
        /// The function is given the match's Start and label.
        /// </summary>
        public static byte[] Judge(Recording recording, Func<Start, string, IReferee> newReferee)
        {
            return JudgedGame.PlayOut(recording, newReferee).Result;
        }

        /// <summary>Makes a turn the one that is due. The following updates take the game there, and time stands still meanwhile.</summary>
        public void Seek(uint turn) => position = Math.Min(turn, Length);

        /// <summary>Does a frame's work; now is the time since any fixed moment.</summary>
        public void Update(TimeSpan now)
        {
            double moved = Speed * Nanos.Of(now - (last ?? now)) / interval;
            if (!Paused && !Seeking && !double.IsNaN(moved)) position = Math.Max(0, Math.Min(position + moved, turns.Count));
            last = now;

            // From before the target, so that a step leads up to it and there is motion to draw.
            int target = Target, keyframe = Math.Min(Math.Max(target - 1, 0) / spacing, keyframes.Count - 1);
            if (target < played || keyframe * spacing > played)
            {
                game.Load(keyframes[keyframe]);
                played = keyframe * spacing;
            }
            for (int end = Math.Min(target, played + MaxSteps); played < end;)
            {
                game.Step(turns[played]);
                if (++played == keyframes.Count * spacing) AddKeyframe();
            }
        }

        private void AddKeyframe()
        {
            var state = new Bytes();
            game.Save(state);
            keyframes.Add(state);
        }
    }
}
