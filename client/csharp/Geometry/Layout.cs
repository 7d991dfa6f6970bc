using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Smooth
{
    /// <summary>What the Walls made from one list share, whatever their bounds and doors.</summary>
    internal sealed class Layout
    {
        /// <summary>Keeps the product of two distances among the walls within 53 bits.</summary>
        public const int MaxCoordinate = 1 << 24;

        // Bounds the memory of a game whose bodies keep changing size.
        private const int MaxCached = 32;

        public readonly IReadOnlyList<Wall> All;
        public readonly List<string> Doors;
        public readonly List<Edge> Edges = new List<Edge>();
        public readonly Box Area;
        public readonly Grid<Edge> EdgeGrid;
        public readonly Grid<Solid> SolidGrid;
        private readonly int[] heights;
        private readonly Dictionary<string, Graph> graphs = new Dictionary<string, Graph>();

        public Layout(IEnumerable<Wall> walls)
        {
            All = new List<Wall>(walls).AsReadOnly();
            for (int i = 0; i < All.Count; i++) Check(All[i], i + 1);
            Doors = All.Select(wall => wall.Door).Where(door => !string.IsNullOrEmpty(door)).Distinct().ToList();
            heights = All.Select(wall => wall.Height).Distinct().ToArray();
            var solids = new List<Solid>();
            foreach (Wall wall in All)
            {
                solids.Add(new Solid(wall, solids.Count, Doors.IndexOf(wall.Door), Edges.Count));
                Edges.AddRange(solids[solids.Count - 1].Outline);
            }
            foreach (Edge edge in Edges) Area = edge.Number == 0 ? edge.Line.Box : Area.With(edge.Line.From);
            EdgeGrid = new Grid<Edge>(Area, Edges, edge => new Swath(edge.Line.From, edge.Line.To));
            SolidGrid = new Grid<Solid>(Area, solids, solid => new Swath(solid.Area.Low, solid.Area.High, 0, true));
        }

        public Graph GraphFor(Probe p)
        {
            string key = string.Join(" ", p.Bounds.Low.X, p.Bounds.Low.Y, p.Bounds.High.X, p.Bounds.High.Y, p.Radius, heights.Count(height => height <= p.Z), p.Ignores);
            lock (graphs)
            {
                if (graphs.TryGetValue(key, out Graph graph)) return graph;
                if (graphs.Count == MaxCached) graphs.Clear();
                return graphs[key] = new Graph(p);
            }
        }

        private static void Check(Wall wall, int number)
        {
            if (wall?.Points == null) throw new ArgumentException($"wall {number} has no points");
            if (wall.Layer < 0 || wall.Layer > 31) throw new ArgumentException($"wall {number}: the layer {wall.Layer} is not from 0 to 31");
            foreach (int[] point in wall.Points)
            {
                if (point == null || point.Length != 2) throw new ArgumentException($"wall {number}: a point is not an x and a y");
                if (new Vector(point[0], point[1]).Extent > MaxCoordinate)
                {
                    throw new ArgumentException($"wall {number}: the point [{point[0]} {point[1]}] is further than {MaxCoordinate} from the origin");
                }
            }
        }
    }
}
