namespace Douki.Smooth
{
    /// <summary>A solid polygon. Its outline is solid too, so two points make a thin wall.</summary>
    public sealed class Wall
    {
        /// <summary>Its corners in order, each an x and a y.</summary>
        public int[][] Points;

        /// <summary>The z from which things pass over it. 0 is a wall that nothing passes over.</summary>
        public int Height;

        /// <summary>From 0 to 31. A circle that ignores the layer passes through.</summary>
        public int Layer;

        /// <summary>Names a wall that can open. Walls with one name open together.</summary>
        public string Door;
    }

    /// <summary>A position in whole world units, as the server has it.</summary>
    public struct Spot
    {
        /// <summary>A coordinate.</summary>
        public int X, Y;

        /// <summary>Makes one from its coordinates.</summary>
        public Spot(int x, int y) { X = x; Y = y; }
    }

    /// <summary>The shape of whatever moves. With no radius it is a point, and its sweep is a ray.</summary>
    public struct Circle
    {
        /// <summary>The largest radius. A larger one counts as this.</summary>
        public const int MaxRadius = 1 << 14;

        /// <summary>Its centre.</summary>
        public Spot At;

        /// <summary>In whole units.</summary>
        public int Radius;

        /// <summary>Its height. It passes over a wall that is no higher.</summary>
        public int Z;

        /// <summary>It has bit n set if it passes through the walls and bodies of layer n.</summary>
        public uint Ignores;

        /// <summary>Makes one.</summary>
        public Circle(Spot at, int radius, int z = 0, uint ignores = 0) { At = at; Radius = radius; Z = z; Ignores = ignores; }

        internal long Size => Vector.Clamp(Radius, 0, MaxRadius);
    }

    /// <summary>A way round the walls.</summary>
    public struct WalkPath
    {
        /// <summary>Where to head for, one after another. There is at least one.</summary>
        public Spot[] Points;

        /// <summary>False if the goal cannot be reached. The last point is then the nearest place that can.</summary>
        public bool Reaches;

        /// <summary>What the search cost. It is the same on every machine.</summary>
        public int Work;
    }

    /// <summary>Where a straight way first meets a wall.</summary>
    public struct Contact
    {
        /// <summary>The wall's index in <see cref="Walls.All"/>.</summary>
        public int Wall;

        /// <summary>Where the point or the circle's centre has come to.</summary>
        public Spot At;

        /// <summary>A corner of the side that was met.</summary>
        public Spot SideFrom, SideTo;
    }
}
