using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Follows who holds each slot, so that the whole list after a reconnect can be given as changes.</summary>
    internal sealed class KnownRoster
    {
        readonly HashSet<uint> slots = new HashSet<uint>();

        /// <summary>The next Roster lists everyone.</summary>
        public bool Stale;

        /// <summary>Gives what the game has not heard yet, or null.</summary>
        public Roster Apply(Roster update)
        {
            if (Stale)
            {
                Stale = false;
                update = ChangesTo(update.Joined);
                if (update.Joined.Count + update.Left.Count == 0) return null;
            }
            foreach (uint slot in update.Left) slots.Remove(slot);
            foreach (var player in update.Joined)
                if (slots.Count < KnownWorld.MaxEntities) slots.Add(player.Slot);
            return update;
        }

        /// <summary>It compares slots alone, since a running match never gives one to another user.</summary>
        Roster ChangesTo(Repeated<Player> everyone)
        {
            var changes = new Roster();
            var gone = new HashSet<uint>(slots);
            foreach (var player in everyone)
            {
                if (!slots.Contains(player.Slot)) changes.Joined.Add().CopyFrom(player);
                gone.Remove(player.Slot);
            }
            changes.Left.AddRange(gone);
            changes.Left.Sort();
            return changes;
        }
    }
}
