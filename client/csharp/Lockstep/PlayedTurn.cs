using Douki.Wire;

namespace Douki
{
    /// <summary>A turn, and the state after it.</summary>
    internal sealed class PlayedTurn
    {
        public readonly Turn Turn = new Turn();
        public Bytes State = new Bytes();

        public void Play(IGame game, Turn turn)
        {
            Turn.CopyFrom(turn);
            game.Step(Turn);
            States.Save(game, State);
        }
    }
}
