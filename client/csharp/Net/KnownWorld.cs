using System.Collections.Generic;
using System.Linq;
using Douki.Wire;

namespace Douki
{
    /// <summary>What the player sees of the world.</summary>
    internal sealed class KnownWorld
    {
        /// <summary>An update that passes this is malformed.</summary>
        public const int MaxEntities = 1 << 18;
        const int MaxPartsBytes = 1 << 28;

        readonly Unpacker unpacker = new Unpacker();
        readonly Stack<Entity> spare = new Stack<Entity>();
        Dictionary<uint, Entity> entities = new Dictionary<uint, Entity>();
        /// <summary>Those of a tick that has more to come. Protobuf joins messages that are written one after another.</summary>
        readonly Bytes parts = new Bytes();
        uint tick;
        /// <summary>What the server says only when it changes. It is null before the first update.</summary>
        World standing;
        readonly Dictionary<uint, bool> doors = new Dictionary<uint, bool>();

        /// <summary>That of this connection's last Correction.</summary>
        public uint Epoch { get; set; }

        /// <summary>Whether the next update is a connection's first.</summary>
        public bool Stale { get; private set; }

        /// <summary>The next update starts from nothing.</summary>
        public void Restart(uint own)
        {
            Stale = true;
            Epoch = 0;
            unpacker.Reset(own);
            parts.Clear();
        }

        /// <summary>Gives the update in which everything leaves.</summary>
        public World Clear()
        {
            var update = new World { Tick = unchecked(tick + 1) };
            update.Left.AddRange(entities.Keys.OrderBy(id => id));
            entities.Clear();
            standing = null;
            return update;
        }

        /// <summary>Copies the entities, in order of id.</summary>
        public List<Entity> List()
        {
            var list = new List<Entity>();
            foreach (var entity in entities.Values.OrderBy(e => e.Id))
            {
                list.Add(new Entity());
                list[list.Count - 1].CopyFrom(entity);
            }
            return list;
        }

        /// <summary>
        /// Makes the update what the game should see, or gives false if it is malformed. A new connection's first update
        /// lists everything in sight, which becomes the difference from what the game last saw.
        /// An update that still has More is kept for the last part of its tick.
        /// </summary>
        public bool Apply(World update)
        {
            if (!unpacker.Unpack(update) || !Join(update)) return false;
            if (update.More) return true;
            tick = update.Tick;
            Note(update);
            if (!Stale) return ApplyTo(entities, update);
            var fresh = new Dictionary<uint, Entity>();
            if (!ApplyTo(fresh, update)) return false;
            if (entities.Count > 0) RewriteAsChanges(update, entities, fresh);
            entities = fresh;
            Stale = false;
            return true;
        }

        /// <summary>Gives the events that bring a new <see cref="WorldView"/> up to date: none before the first update.</summary>
        public object[] Recap()
        {
            if (standing == null) return new object[0];
            var whole = new World();
            whole.CopyFrom(standing);
            whole.Tick = tick;
            foreach (var entity in List()) whole.Entered.Add().CopyFrom(entity);
            foreach (var door in doors) (door.Value ? whole.Opened : whole.Closed).Add(door.Key);
            return new object[] { new Correction { Epoch = Epoch }, whole };
        }

        void Note(World update)
        {
            if (Stale || standing == null)
            {
                standing = new World();
                doors.Clear();
            }
            standing.Seq = update.Seq;
            standing.Speed = update.Speed ?? standing.Speed;
            standing.Radius = update.Radius ?? standing.Radius;
            standing.HasMatchState |= update.HasMatchState;
            if (update.HasMatchState) standing.MatchState.CopyFrom(update.MatchState);
            foreach (uint door in update.Closed) doors[door] = false;
            foreach (uint door in update.Opened) doors[door] = true;
        }

        bool Join(World part)
        {
            bool more = part.More;
            if (!more && parts.Length == 0) return true;
            part.More = false;
            part.Encode(parts);
            if (part.More = more) return parts.Length <= MaxPartsBytes;
            bool whole = part.Decode(parts);
            parts.Clear();
            return whole;
        }

        bool ApplyTo(Dictionary<uint, Entity> known, World update)
        {
            if (known.Count + update.Entered.Count > MaxEntities) return false;
            Entity e;
            foreach (uint id in update.Left)
                if (known.TryGetValue(id, out e) && known.Remove(id)) spare.Push(e);
            foreach (var entered in update.Entered)
            {
                if (!known.TryGetValue(entered.Id, out e)) known[entered.Id] = e = spare.Count > 0 ? spare.Pop() : new Entity();
                e.CopyFrom(entered);
            }
            foreach (var moved in update.Moved)
            {
                if (!known.TryGetValue(moved.Id, out e)) continue;
                e.X = moved.X;
                e.Y = moved.Y;
                e.Z = moved.Z;
                e.Yaw = moved.Yaw;
            }
            foreach (var changed in update.Changed)
                if (known.TryGetValue(changed.Id, out e)) e.State.CopyFrom(changed.State);
            return true;
        }

        /// <summary>Each move is marked as a jump, since nothing says which way the entity went meanwhile.</summary>
        static void RewriteAsChanges(World update, Dictionary<uint, Entity> before, Dictionary<uint, Entity> after)
        {
            update.Left.Clear();
            update.Entered.Clear();
            update.Moved.Clear();
            update.Changed.Clear();
            update.Jumped.Clear();
            update.Left.AddRange(before.Values.Where(e => Same(e, after) == null).Select(e => e.Id).OrderBy(id => id));
            foreach (var e in after.Values.OrderBy(entity => entity.Id))
            {
                var old = Same(e, before);
                if (old == null)
                {
                    update.Entered.Add().CopyFrom(e);
                    continue;
                }
                if (old.X != e.X || old.Y != e.Y || old.Z != e.Z || old.Yaw != e.Yaw)
                {
                    update.Moved.Add().CopyFrom(new Moved { Id = e.Id, X = e.X, Y = e.Y, Z = e.Z, Yaw = e.Yaw });
                    update.Jumped.Add(e.Id);
                }
                if (old.State.SameAs(e.State)) continue;
                var changed = update.Changed.Add();
                changed.Id = e.Id;
                changed.State.CopyFrom(e.State);
            }
        }

        static Entity Same(Entity e, Dictionary<uint, Entity> among)
        {
            Entity other;
            return among.TryGetValue(e.Id, out other) && other.Kind == e.Kind && other.Slot == e.Slot ? other : null;
        }
    }
}
