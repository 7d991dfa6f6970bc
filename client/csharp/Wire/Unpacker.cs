using System.Collections.Generic;

namespace Douki.Wire
{
    /// <summary>Reads the packed Worlds of docs/protocol.md, for one connection.</summary>
    internal sealed class Unpacker
    {
        const uint Left = 0, Entered = 1, Crossed = 2, Changed = 3, FirstHandle = 4;

        struct Tracked
        {
            public uint Handle, Id, Yaw;
            public int X, Y, Z;
        }

        readonly Dictionary<uint, Tracked> byHandle = new Dictionary<uint, Tracked>();
        // What a message does to the handles takes effect only after its last record.
        readonly List<uint> freed = new List<uint>();
        readonly List<Tracked> given = new List<Tracked>();
        Reader records, poses;
        bool posed;
        uint own;
        States states; // Null unless the server sends deltas.

        /// <summary>Forgets every handle and state, as each Welcome requires. It names the player's own entity.</summary>
        public void Reset(uint ownEntity)
        {
            byHandle.Clear();
            own = ownEntity;
            states = null;
        }

        /// <summary>Turns Packed into the plain lists, and deltas into whole states. After false the view is lost, and only joining again restores it.</summary>
        public bool Unpack(World world)
        {
            if (world.Deltas) states = new States(own);
            world.Deltas = false;
            return UnpackRecords(world) && (states == null || states.Resolve(world));
        }

        bool UnpackRecords(World world)
        {
            if (!world.HasPacked) return true;
            freed.Clear();
            given.Clear();
            records = new Reader(world.Packed.Array, 0, world.Packed.Length);
            poses = new Reader(world.PackedPoses.Array, 0, world.PackedPoses.Length);
            posed = poses.More;
            while (records.More) ReadRecord(world);
            if (records.Failed || poses.Failed || poses.More || !Reassign()) return false;
            world.HasPacked = false;
            world.Packed.Clear();
            world.PackedPoses.Clear();
            return true;
        }

        void ReadRecord(World world)
        {
            uint first = records.Number();
            if (first == Entered)
            {
                ReadEntered(world.Entered.Add());
                return;
            }
            Tracked e;
            if (!byHandle.TryGetValue(first < FirstHandle ? records.Number() : first, out e))
            {
                records.Fail();
                return;
            }
            switch (first)
            {
                case Left:
                    freed.Add(e.Handle);
                    world.Left.Add(e.Id);
                    break;
                case Changed:
                    var changed = world.Changed.Add();
                    changed.Id = e.Id;
                    records.Bytes(changed.State);
                    break;
                case Crossed:
                    uint handle = records.Number();
                    Move(ref e, world.Moved.Add());
                    freed.Add(e.Handle);
                    e.Handle = handle;
                    given.Add(e);
                    break;
                default:
                    Move(ref e, world.Moved.Add());
                    break;
            }
        }

        void ReadEntered(Entity entity)
        {
            var e = new Tracked { Handle = records.Number() };
            entity.Id = e.Id = records.Number();
            entity.Kind = records.Number();
            entity.Slot = records.Number();
            Step(ref e);
            entity.X = e.X;
            entity.Y = e.Y;
            entity.Z = e.Z;
            entity.Yaw = e.Yaw;
            records.Bytes(entity.State);
            given.Add(e);
        }

        void Move(ref Tracked e, Moved moved)
        {
            Step(ref e);
            byHandle[e.Handle] = e;
            moved.Id = e.Id;
            moved.X = e.X;
            moved.Y = e.Y;
            moved.Z = e.Z;
            moved.Yaw = e.Yaw;
        }

        /// <summary>It wraps around, which lets 32 bits hold a jump across the whole plane.</summary>
        void Step(ref Tracked e)
        {
            unchecked
            {
                ulong pair = records.Varint();
                e.X += Half(pair);
                e.Y += Half(pair >> 1);
                if (!posed) return;
                pair = poses.Varint();
                e.Z += Half(pair);
                e.Yaw = (e.Yaw + (uint)Half(pair >> 1)) & 0xffff;
            }
        }

        /// <summary>The signed number in the even bits.</summary>
        static int Half(ulong pair)
        {
            uint bits = 0;
            for (int bit = 0; pair != 0; pair >>= 2, bit++) bits |= (uint)(pair & 1) << bit;
            return Reader.Unzigzag(bits);
        }

        bool Reassign()
        {
            foreach (uint handle in freed)
                if (!byHandle.Remove(handle)) return false;
            foreach (var e in given)
            {
                if (e.Handle < FirstHandle || byHandle.ContainsKey(e.Handle)) return false;
                byHandle[e.Handle] = e;
            }
            return true;
        }
    }
}
