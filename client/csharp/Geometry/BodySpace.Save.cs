using System;
using System.Collections.Generic;

namespace Douki.Smooth
{
    // A saved space is zigzag varints, in the order of Save.
    public sealed partial class BodySpace
    {
        private const int SaveVersion = 1;

        /// <summary>Its bodies, their orders and paths, and its doors. The bytes are the same in every language.</summary>
        public byte[] Save()
        {
            var data = new List<byte>();
            int[] open = Walls.Open();
            Put(data, SaveVersion, steps, debt, served, open.Length);
            foreach (int door in open) Put(data, door);
            Put(data, bodies.Count);
            foreach (Body b in bodies)
            {
                int flags = (b.Fixed ? 1 : 0) | (b.Lost ? 2 : 0) | (b.Resting ? 4 : 0) | (b.Caught ? 8 : 0) | (b.Short ? 16 : 0);
                Put(data, b.Id, flags, b.At.X, b.At.Y, b.Radius, b.Z, b.Ignores, b.Layer, b.Speed);
                Put(data, b.Fraction.X, b.Fraction.Y, b.Velocity.X, b.Velocity.Y, b.DashLeft.X, b.DashLeft.Y, b.DashSteps);
                Put(data, (long)b.Told.Kind, b.Goal.X, b.Goal.Y, b.Told.Target, b.Told.Within, b.Record, b.Stalled, b.Side, b.Points.Count);
                foreach (Spot point in b.Points) Put(data, point.X, point.Y);
            }
            return data.ToArray();
        }

        /// <summary>Replaces all that <see cref="Save"/> gives, so find its bodies anew. No bytes at all are a new space.</summary>
        /// <exception cref="FormatException">The bytes are damaged, or of a later release. Nothing has changed.</exception>
        public void Load(byte[] data)
        {
            var r = new Numbers { Data = data == null || data.Length == 0 ? new BodySpace(null, 1).Save() : data };
            long version = r.Count();
            if (version != SaveVersion) throw new FormatException($"the saved space has version {version}, and this release reads {SaveVersion}");
            long savedSteps = r.Count(), savedDebt = r.Count();
            uint savedServed = r.UInt();
            var open = new int[r.Length()];
            for (int i = 0; i < open.Length; i++) open[i] = r.Int();
            var saved = new List<Body>();
            for (long i = r.Length(); i > 0; i--) saved.Add(r.ReadBody(saved.Count == 0 ? 0 : saved[saved.Count - 1].Id + 1L));
            if (r.At < r.Data.Length) throw Numbers.Damaged();
            steps = savedSteps;
            debt = savedDebt;
            served = savedServed;
            bodies = saved;
            Walls = Walls.WithOpen(open);
        }

        private static void Put(List<byte> data, params long[] numbers)
        {
            foreach (long n in numbers)
            {
                long rest = n << 1 ^ n >> 63;
                for (; rest >= 128; rest >>= 7) data.Add((byte)(rest & 127 | 128));
                data.Add((byte)rest);
            }
        }

        private sealed class Numbers
        {
            public byte[] Data;
            public int At;

            public static FormatException Damaged() => new FormatException("the saved space is damaged");

            public long Count() => Between(0, 1L << 50);

            public long Length() => Between(0, Data.Length - At);

            public int Int() => (int)Between(int.MinValue, int.MaxValue);

            public uint UInt() => (uint)Between(0, uint.MaxValue);

            public Body ReadBody(long leastId)
            {
                var b = new Body((uint)Between(leastId, uint.MaxValue));
                long flags = Between(0, 31);
                b.Fixed = (flags & 1) != 0;
                b.Lost = (flags & 2) != 0;
                b.Resting = (flags & 4) != 0;
                b.Caught = (flags & 8) != 0;
                b.Short = (flags & 16) != 0;
                b.At = Point();
                b.Radius = Int();
                b.Z = Int();
                b.Ignores = UInt();
                b.Layer = Int();
                b.Speed = Int();
                b.Fraction = UpTo(Fine / 2);
                b.Velocity = UpTo(2 * Smooth.Body.MaxSpeed * Fine);
                b.DashLeft = Point();
                b.DashSteps = Int();
                b.Told = new BodyOrder { Kind = (OrderKind)Between(0, (long)OrderKind.Chasing), Goal = Point(), Target = UInt(), Within = Int() };
                b.Record = Count();
                b.Stalled = Count();
                b.Side = Between(-1, 1);
                var path = new Spot[Length()];
                for (int i = 0; i < path.Length; i++) path[i] = Point();
                b.Follow(path);
                return b;
            }

            private Spot Point() => new Spot(Int(), Int());

            private Vector UpTo(long limit) => new Vector(Between(-limit, limit), Between(-limit, limit));

            private long Between(long low, long high)
            {
                long zigzag = 0;
                for (int shift = 0; shift < 56 && At < Data.Length; shift += 7)
                {
                    zigzag |= (Data[At] & 127L) << shift;
                    if (Data[At++] >= 128) continue;
                    long n = zigzag >> 1 ^ -(zigzag & 1);
                    if (n >= low && n <= high) return n;
                    break;
                }
                throw Damaged();
            }
        }
    }
}
