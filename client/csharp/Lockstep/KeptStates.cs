using Douki.Wire;

namespace Douki
{
    /// <summary>Copies of the latest few states, by turn.</summary>
    internal sealed class KeptStates
    {
        private readonly uint[] turns;
        private readonly Bytes[] states;
        private int next, room;

        public KeptStates(int count)
        {
            turns = new uint[count];
            states = new Bytes[count];
            for (int i = 0; i < count; i++) states[i] = new Bytes();
        }

        public void Keep(uint turn, Bytes state)
        {
            // All grow together and with room to spare, so that later turns allocate nothing.
            if (state.Length > room)
            {
                room = state.Length + state.Length / 4 + 256;
                foreach (Bytes kept in states) kept.Reserve(room - kept.Length);
                room = states[0].Array.Length;
            }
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
