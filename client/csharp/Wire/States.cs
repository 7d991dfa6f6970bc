using System.Collections.Generic;
using Douki.Declared;

namespace Douki.Wire
{
    /// <summary>The last declared states that one connection was sent, to which the next deltas apply.</summary>
    internal sealed class States
    {
        readonly uint own;
        readonly Dictionary<uint, Bytes> seen = new Dictionary<uint, Bytes>();
        readonly Stack<Bytes> spare = new Stack<Bytes>();
        readonly Bytes hidden = new Bytes(), match = new Bytes(), next = new Bytes();

        /// <summary>own is the entity that Welcome named.</summary>
        public States(uint own) { this.own = own; }

        /// <summary>Puts a whole state in the place of each delta, or gives false if one does not fit.</summary>
        public bool Resolve(World world)
        {
            if (world.HasMatchState && !Advance(match, world.MatchState) || world.HasPrivateState && !Advance(hidden, world.PrivateState)) return false;
            Bytes last;
            foreach (uint id in world.Left)
                if (seen.TryGetValue(id, out last) && seen.Remove(id)) spare.Push(last);
            bool ownIsDue = world.HasPrivateState && seen.ContainsKey(own);
            foreach (var changed in world.Changed) ownIsDue &= changed.Id != own;
            if (ownIsDue) world.Changed.Add().Id = own;
            foreach (var entered in world.Entered)
            {
                if (!seen.TryGetValue(entered.Id, out last)) seen[entered.Id] = last = spare.Count > 0 ? spare.Pop() : new Bytes();
                last.CopyFrom(entered.State);
                if (entered.Id == own) Delta.Overlay(last, hidden, entered.State);
            }
            foreach (var changed in world.Changed)
            {
                if (!seen.TryGetValue(changed.Id, out last) || !Advance(last, changed.State)) return false;
                if (changed.Id == own) Delta.Overlay(last, hidden, changed.State);
            }
            return true;
        }

        /// <summary>Leaves both as the state that the delta gives.</summary>
        bool Advance(Bytes last, Bytes delta)
        {
            if (!Delta.Apply(last, delta, next)) return false;
            last.CopyFrom(next);
            delta.CopyFrom(next);
            return true;
        }
    }
}
