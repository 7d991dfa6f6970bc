using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Smooth
{
    internal sealed class Node
    {
        public const int Hub = -1, Landmarks = 4;

        public readonly List<Link> Links = new List<Link>();

        /// <summary>How far it is from each landmark.</summary>
        public readonly long[] Marks = new long[Landmarks];

        public Vector At;

        /// <summary>Sector is which of its octagon's points it is, or Hub. Room is the same for nodes that are joined with every door closed.</summary>
        public int Index, Sector, Room;

        /// <summary>The search to which Cost and Parent belong. The cost is -1 once the node is done.</summary>
        public long Round, Cost;
        public Node Parent;
    }

    internal struct Link
    {
        public Node To;
        public long Cost;

        /// <summary>The doors that block it, or null.</summary>
        public int[] Doors;

        public bool IsOpen(bool[] open)
        {
            for (int i = 0; Doors != null && i < Doors.Length; i++)
            {
                if (!open[Doors[i]]) return false;
            }
            return true;
        }
    }

    /// <summary>
    /// A shortest path is straight except where it bends round a corner. So the nodes are the points of an octagon round each corner
    /// that juts out, and the links are the clear lines that graze both their ends. To keep all work local, no link is longer than
    /// Reach. Longer lines go by hubs: nodes in the open, spread so that every place is near one. A search locks the graph.
    /// </summary>
    internal sealed class Graph
    {
        public const long HubsPerReach = 3;
        private const long CornersPerHub = 3;

        public readonly List<Node> Nodes = new List<Node>();
        public readonly Box Area;
        public readonly long Reach;
        public long Round;

        private readonly long radius;
        private readonly Grid<Node> grid;
        private readonly List<KeyValuePair<Node, Link>> gates = new List<KeyValuePair<Node, Link>>();
        private int rooms;
        private bool[] lastOpen;
        private int[] lastRegions;

        public Graph(Probe probe)
        {
            Probe open = probe, closed = probe;
            open.Open = probe.Open.Select(door => true).ToArray();
            closed.Open = new bool[probe.Open.Length];
            radius = probe.Radius;
            Box around = probe.Layout.Area.Grown(2 * radius + 2);
            Area = new Box(probe.Bounds.Clamp(around.Low), probe.Bounds.Clamp(around.High));
            AddCorners(open, closed);
            Vector size = Area.High - Area.Low;
            long spacing = Math.Max(Vector.Root(size.X * size.Y / (Nodes.Count / CornersPerHub + 16)), Math.Max(size.Extent / 1024, 2 * radius));
            Reach = HubsPerReach * spacing;
            AddHubs(open, closed, spacing);
            grid = new Grid<Node>(Area, Nodes, node => new Swath(node.At, node.At));
            AddLinks(open, closed);
            for (int landmark = 0; landmark < Node.Landmarks; landmark++) AddLandmark(landmark);
        }

        /// <summary>The nodes in a square.</summary>
        public Grid<Node>.Cursor Around(Vector at, long reach) => grid.In(new Swath(Area.Clamp(at), Area.Clamp(at), reach));

        /// <summary>Whether the line from a node to a place passes its octagon without cutting it.</summary>
        public bool Grazes(Node n, Vector place)
        {
            Vector line = place - n.At;
            return n.Sector == Node.Hub || line.Shorter(radius + 2)
                || Math.Sign(line.Dot(Vector.Compass[n.Sector])) * Math.Sign(line.Dot(Vector.Compass[n.Sector + 1])) <= 0;
        }

        /// <summary>Whether a path bends round a node's corner, so that it could hardly do without the node.</summary>
        public bool Wraps(Node n, Vector before, Vector after)
        {
            Vector there = n.At - before, onward = after - n.At;
            return n.Sector != Node.Hub && Math.Max(there.Extent, onward.Extent) <= Probe.MaxStride && Grazes(n, before) && Grazes(n, after)
                && there.Turn(Vector.Compass[n.Sector] + Vector.Compass[n.Sector + 1]) * there.Turn(onward) < 0;
        }

        /// <summary>A number for each room, which is the same for rooms that open doors join.</summary>
        public int[] Regions(bool[] open)
        {
            if (open == lastOpen) return lastRegions;
            var sets = new Sets(rooms);
            foreach (var gate in gates.Where(gate => gate.Value.IsOpen(open))) sets.Join(gate.Key.Room, gate.Value.To.Room);
            lastOpen = open;
            return lastRegions = Enumerable.Range(0, rooms).Select(sets.Find).ToArray();
        }

        private void Add(Vector at, int sector) => Nodes.Add(new Node { At = at, Index = Nodes.Count, Sector = sector });

        private void AddCorners(Probe open, Probe closed)
        {
            var seen = new HashSet<long>();
            var ways = new List<Vector>();
            foreach (Edge edge in closed.Layout.Edges.Where(edge => closed.Meets(edge.Solid)))
            {
                // The edges that leave a corner hide the sectors that they lean towards. At a seam in a flat wall, that is all of them.
                Vector corner = edge.Line.From;
                ways.Clear();
                foreach (Edge other in closed.Layout.EdgeGrid.In(new Swath(corner, corner)))
                {
                    if (!other.Line.Box.Holds(corner) || other.Line.Side(corner) != 0 || other.Solid != edge.Solid && !open.Meets(other.Solid)) continue;
                    ways.Add(other.Line.From - corner);
                    ways.Add(other.Line.To - corner);
                }
                foreach (int sector in Enumerable.Range(0, Vector.Sectors))
                {
                    if (ways.Exists(way => !way.IsZero && way.Dot(Vector.Compass[sector]) >= 0 && way.Dot(Vector.Compass[sector + 1]) >= 0)) continue;
                    Vector at = corner + Vector.Octagon(sector, radius);
                    if (seen.Add((at.X * 100000007 + at.Y) * Vector.Sectors + sector) && open.Fits(at)) Add(at, sector);
                }
            }
        }

        // Lays a lattice, and then adds to it wherever a place beside a wall sees no hub nearby.
        private void AddHubs(Probe open, Probe closed, long spacing)
        {
            Vector size = Area.High - Area.Low;
            long columns = size.X / spacing + 1, rows = size.Y / spacing + 1;
            Node[] corners = Nodes.ToArray();
            List<Vector>[] cells = new byte[(columns + 2) * (rows + 2)].Select(none => new List<Vector>()).ToArray();
            Func<Vector, int, List<Vector>> cell = (at, i) => cells[((at.Y - Area.Low.Y) / spacing + i / 3) * (columns + 2) + (at.X - Area.Low.X) / spacing + i % 3];
            Action<Vector> add = at =>
            {
                Add(at, Node.Hub);
                cell(at, 4).Add(at);
            };
            Action<Vector> cover = at =>
            {
                if (!Enumerable.Range(0, 9).Any(i => cell(at, i).Exists(hub => (hub - at).Shorter(spacing) && closed.Clear(at, hub)))) add(at);
            };
            for (long i = 0; i < (rows + 1) * (columns + 1); i++)
            {
                Vector place = Area.Low + new Vector(size.X * (i % (columns + 1)) / columns, size.Y * (i / (columns + 1)) / rows);
                if (open.Fits(place)) add(place);
            }
            foreach (Edge edge in closed.Layout.Edges.Where(edge => closed.Meets(edge.Solid)))
            {
                Vector step = edge.Line.To - edge.Line.From;
                for (long piece = 0, pieces = 2 * step.Extent / spacing + 1; piece < 2 * pieces; piece++)
                {
                    Vector place = edge.Line.PushOut(edge.Line.From + step * (piece | 1) / (2 * pieces), piece % 2 * 2 - 1, radius);
                    if (open.Fits(place)) cover(place);
                }
            }
            foreach (Node corner in corners) cover(corner.At);
        }

        private void AddLinks(Probe open, Probe closed)
        {
            var sets = new Sets(Nodes.Count);
            foreach (Node a in Nodes)
            {
                foreach (Node b in Around(a.At, Reach))
                {
                    if (b.Index <= a.Index || !(b.At - a.At).Shorter(Reach) || !Grazes(a, b.At) || !Grazes(b, a.At) || !open.Clear(a.At, b.At)) continue;
                    bool free = open.Open.Length == 0 || closed.Clear(a.At, b.At);
                    Join(a, b, sets, free ? null : closed.Blockers(new Segment(a.At, b.At)).Select(edge => edge.Solid.Door).Where(door => door >= 0).ToArray());
                }
            }
            // A node in a nook may graze nothing. It still belongs to the room of those that it sees.
            foreach (Node a in Nodes)
            {
                foreach (Node b in Around(a.At, Reach / HubsPerReach))
                {
                    if (sets.Find(a.Index) != sets.Find(b.Index) && closed.Clear(a.At, b.At)) Join(a, b, sets, null);
                }
            }
            foreach (Node node in Nodes) node.Room = sets.Find(node.Index) == node.Index ? rooms++ : Nodes[sets.Find(node.Index)].Room;
        }

        private void Join(Node a, Node b, Sets sets, int[] doors)
        {
            var link = new Link { To = b, Cost = a.At.Distance(b.At), Doors = doors };
            a.Links.Add(link);
            b.Links.Add(new Link { To = a, Cost = link.Cost, Doors = doors });
            if (doors == null) sets.Join(a.Index, b.Index);
            else gates.Add(new KeyValuePair<Node, Link>(a, link));
        }

        // Measures from the node that lies furthest towards one corner of the map, in each part of it, with all doors open.
        private void AddLandmark(int landmark)
        {
            Heap starts = new Heap(), next = new Heap();
            var done = new bool[Nodes.Count];
            foreach (Node node in Nodes)
            {
                starts.Push(-node.At.Dot(Vector.Compass[2 * landmark + 1]), node.Index);
                node.Marks[landmark] = long.MaxValue;
            }
            Action<Node, long> reach = (node, cost) =>
            {
                if (!done[node.Index] && cost < node.Marks[landmark]) next.Push(node.Marks[landmark] = cost, node.Index);
            };
            while (starts.Count > 0)
            {
                for (reach(Nodes[starts.Pop()], 0); next.Count > 0;)
                {
                    Node from = Nodes[next.Pop()];
                    if (done[from.Index]) continue;
                    done[from.Index] = true;
                    foreach (Link link in from.Links) reach(link.To, from.Marks[landmark] + link.Cost);
                }
            }
        }

        // A union-find, in which a set goes by its least member.
        private sealed class Sets
        {
            private readonly int[] parents;

            public Sets(int count) { parents = Enumerable.Range(0, count).ToArray(); }

            public int Find(int i)
            {
                while (parents[i] != i) i = parents[i] = parents[parents[i]];
                return i;
            }

            public void Join(int a, int b) => parents[Math.Max(Find(a), Find(b))] = Math.Min(Find(a), Find(b));
        }
    }
}
