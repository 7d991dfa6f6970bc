using Douki.Wire;

namespace Douki
{
    /// <summary>A deterministic simulation: equal states and equal turns give equal states.</summary>
    public interface IGame
    {
        /// <summary>Plays one turn, which it must neither change nor keep.</summary>
        void Step(Turn turn);

        /// <summary>Writes the whole state into an empty buffer, which is reused. Equal states must give equal bytes.</summary>
        void Save(Bytes state);

        /// <summary>Goes back to a saved state, which it must neither change nor keep. It throws if it cannot.</summary>
        void Load(Bytes state);
    }

    /// <summary>A game that knows when it is over. The server believes it, and not the players.</summary>
    public interface IReferee : IGame
    {
        /// <summary>
        /// Gives the match's result, of at most 2,048 bytes, or null while there is none.
        /// It must depend on the state alone, and stay the same through later turns.
        /// </summary>
        byte[] Result();
    }

    /// <summary>A referee that also says how the players finished, by which a match is rated.</summary>
    public interface IPlacer : IReferee
    {
        /// <summary>Asked once there is a result. Entry n is slot n's place; 1 is best, and equal places tie.</summary>
        uint[] Places();
    }
}
