using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>One match's game as a referee plays it, in a worker or over a recording.</summary>
    internal sealed class JudgedGame
    {
        private const int MaxResultBytes = 2048;

        private readonly IReferee game;
        private readonly Bytes state = new Bytes();

        public JudgedGame(Func<Start, string, IReferee> newReferee, Start start, string label)
        {
            Terms = new Terms(label);
            game = newReferee(start, label) ?? throw new InvalidOperationException("the function that makes the referee gave null");
            AskResult();
        }

        public static JudgedGame PlayOut(Recording recording, Func<Start, string, IReferee> newReferee)
        {
            var judged = new JudgedGame(newReferee, recording.Start, recording.Label);
            for (int i = 0; i < recording.Turns.Count && judged.Result == null; i++) judged.Play(recording.Turns[i]);
            return judged;
        }

        public Terms Terms { get; }

        public uint Played { get; private set; }

        /// <summary>Null until the game has one.</summary>
        public byte[] Result { get; private set; }

        /// <summary>Those that came with the result.</summary>
        public uint[] Places { get; private set; } = new uint[0];

        /// <summary>The state now, which is good until the next call.</summary>
        public Bytes Save()
        {
            States.Save(game, state);
            return state;
        }

        public void Load(GameSnapshot snapshot)
        {
            game.Load(States.Of(snapshot.State));
            Played = snapshot.Turn;
            AskResult();
        }

        public void Play(Turn turn)
        {
            if (turn.Number != Played + 1) throw new InvalidOperationException($"turn {turn.Number} cannot follow turn {Played}");
            game.Step(turn);
            Played++;
            AskResult();
        }

        private void AskResult()
        {
            byte[] result = Result == null ? game.Result() : null;
            if (result == null) return;
            if (result.Length > MaxResultBytes) throw new InvalidOperationException($"the game's result has {result.Length} bytes; the limit is {MaxResultBytes}");
            Places = (game as IPlacer)?.Places() ?? Places;
            Result = (byte[])result.Clone();
        }
    }
}
