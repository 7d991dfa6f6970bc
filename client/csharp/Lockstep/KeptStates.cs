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
            turns[next] = turn;
            (states[next] ?? (states[next] = new Bytes())).CopyFrom(state);
            next = (next + 1) % turns.Length;
        }

        /// <summary>Gives null for a turn that is not kept.</summary>
        public Bytes Find(uint turn)
        {
            for (int i = 0; i < turns.Length; i++)
            {
                if (turns[i] == turn) return states[i];
            }
            return null;
        }
    }
}
