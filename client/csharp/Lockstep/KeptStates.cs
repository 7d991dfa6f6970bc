using Douki.Wire;

namespace Douki
{
    /// <summary>Copies of the latest few states, by turn.</summary>
    internal sealed class KeptStates
    {
        private readonly uint[] turns;
        private readonly Bytes[] states;
        private int next;

        public KeptStates(int count)
        {
            turns = new uint[count];
            states = new Bytes[count];
        }

        public void Keep(uint turn, Bytes state)
        {
            // All get their memory with the first, so that later turns allocate none.
            for (int i = 0; i < states.Length && states[i] == null; i++) (states[i] = new Bytes()).Reserve(state.Length);
            turns[next] = turn;
            states[next].CopyFrom(state);
            next = (next + 1) % turns.Length;
        }

        /// <summary>Gives null for a turn that is not kept.</summary>
        public Bytes Find(uint turn)
        {
            for (int i = 0; i < turns.Length; i++)
            {
                if (turn != 0 && turns[i] == turn) return states[i];
            }
            return null;
        }
    }
}
