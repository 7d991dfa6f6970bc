namespace Douki.Smooth
{
    /// <summary>A solid polygon. Its outline is solid too.</summary>
    public sealed class Wall
    {
        /// <summary>Its corners in order, each an x and a y.</summary>
        public int[][] Points;

        /// <summary>The z from which things pass over it. 0 is a wall that nothing passes over.</summary>
        public int Height;
    }

    /// <summary>A position in whole world units, as the server has it.</summary>
    public struct Spot
    {
        /// <summary>A coordinate.</summary>
        public int X, Y;

        /// <summary>Makes one from its coordinates.</summary>
        public Spot(int x, int y) { X = x; Y = y; }
    }

    /// <summary>Where a straight path first meets a wall.</summary>
    public struct Contact
    {
        /// <summary>The wall's index in <see cref="Walls.All"/>.</summary>
        public int Wall;

        /// <summary>The point of contact, rounded towards the path's start.</summary>
        public Spot At;

        /// <summary>A corner of the side that was met.</summary>
        public Spot SideFrom, SideTo;
    }
}
