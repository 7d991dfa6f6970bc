using System;
using System.Collections.Generic;
using System.Linq;

namespace Douki.Smooth
{
    /// <summary>A* on a graph.</summary>
    internal sealed class Search
    {
        // The work of testing a line, where looking at a node is 1.
        private const int LineWork = 16;

        // In sixteenths, it overrates the distance that is left. A search then looks at far fewer nodes, for a slightly longer path.
        private const long Haste = 19;

        private readonly Heap queue = new Heap();
        private readonly List<Node> near = new List<Node>();
        private Probe probe;
        private Graph graph;
        private int[] regions;
        private int work;

        public static WalkPath Find(Probe probe, Vector at, Vector wanted)
        {
            Vector from = probe.Free(at), to = probe.Free(wanted);
            var points = new List<Vector> { to };
            int work = 3 * LineWork;
            if (!probe.Clear(from, to))
            {
                Graph graph = probe.Layout.GraphFor(probe);
                lock (graph)
                {
                    var search = new Search { probe = probe, graph = graph, regions = graph.Regions(probe.Open) };
                    points = search.Run(from, to, wanted);
                    work += search.work;
                }
            }
            if (!from.Is(at) && !from.Is(points[0])) points.Insert(0, from);
            return new WalkPath { Points = points.Select(point => point.Spot).ToArray(), Reaches = points[points.Count - 1].Is(wanted), Work = work };
        }

        // It knows beforehand whether it will get there, so it never floods the map in vain.
        private List<Vector> Run(Vector from, Vector to, Vector wanted)
        {
            Node first = Anchor(from), last = Anchor(to);
            if (first == null) return new List<Vector> { Approach(from, wanted) };
            if (!Joined(last, first))
            {
                to = Nearest(from, first, wanted, out last);
                if (Clear(from, to)) return new List<Vector> { to };
            }
            var nodes = new List<Node>();
            for (Node node = Explore(from, to, first, last); node != null; node = node.Parent) nodes.Add(node);
            // Hubs only carried a long line, and most can go. So can a corner that the path does not wrap round.
            var points = new List<Vector>();
            for (int i = nodes.Count - 1; i >= 0; i--)
            {
                Vector after = i > 0 ? nodes[i - 1].At : to;
                if (graph.Wraps(nodes[i], from, after) || !Clear(from, after)) points.Add(from = nodes[i].At);
            }
            points.Add(to);
            return points;
        }

        private bool Clear(Vector from, Vector to)
        {
            work += LineWork;
            return probe.Clear(from, to);
        }

        // The next call overwrites the list.
        private List<Node> Around(Vector at, long reach)
        {
            near.Clear();
            foreach (Node node in graph.Around(at, reach)) near.Add(node);
            work += near.Count;
            return near;
        }

        private bool Joined(Node a, Node b) => a != null && regions[a.Room] == regions[b.Room];

        // A nearby node that a place has a clear line to, or null.
        private Node Anchor(Vector at) => Anchor(at, graph.Reach / (2 * Graph.HubsPerReach)) ?? Anchor(at, graph.Reach);

        private Node Anchor(Vector at, long reach)
        {
            queue.Count = 0;
            foreach (Node node in Around(at, reach)) queue.Push((node.At - at).Extent, node.Index);
            while (queue.Count > 0)
            {
                Node node = graph.Nodes[queue.Pop()];
                if (Clear(at, node.At)) return node;
            }
            return null;
        }

        // Gives the last node of the path.
        private Node Explore(Vector from, Vector to, Node first, Node last)
        {
            long round = ++graph.Round, reach = graph.Reach / Graph.HubsPerReach, slack = last.At.Distance(to);
            // No path is shorter than the straight line, nor than the difference between its ends' distances from a landmark.
            Func<Node, long> estimate = n =>
            {
                long least = n.At.Distance(to);
                for (int i = 0; i < Node.Landmarks; i++) least = Math.Max(least, Math.Abs(n.Marks[i] - last.Marks[i]) - slack);
                return least * Haste / 16;
            };
            queue.Count = 0;
            // Most lines from the start never come up, so they are queued untested, as negative numbers.
            queue.Push(from.Distance(first.At) + estimate(first), ~first.Index);
            foreach (Node start in Around(from, reach))
            {
                if (graph.Grazes(start, from)) queue.Push(from.Distance(start.At) + estimate(start), ~start.Index);
            }
            for (Vector end = graph.Area.Clamp(to); ;)
            {
                int item = queue.Pop();
                Node node = graph.Nodes[item < 0 ? ~item : item];
                if (node.Round == round && node.Cost < 0 || item < 0 && !Clear(from, node.At)) continue;
                if (item < 0) Visit(node, from.Distance(node.At), null);
                if (node == last || (node.At - end).Shorter(reach) && graph.Grazes(node, to) && Clear(node.At, to)) return node;
                long cost = node.Cost;
                node.Cost = -1;
                work += node.Links.Count;
                foreach (Link link in node.Links)
                {
                    if (link.To.Round == round && cost + link.Cost >= link.To.Cost || !link.IsOpen(probe.Open)) continue;
                    Visit(link.To, cost + link.Cost, node);
                    queue.Push(link.To.Cost + estimate(link.To), link.To.Index);
                }
            }
        }

        private void Visit(Node node, long cost, Node parent)
        {
            node.Round = graph.Round;
            node.Cost = cost;
            node.Parent = parent;
        }

        // The place nearest to a goal that can be reached from a start, and its anchor.
        private Vector Nearest(Vector from, Node first, Vector goal, out Node anchor)
        {
            // Every place has a node within slack, so the best place has one that is at most so much further than the nearest node.
            long slack = 2 * graph.Reach / Graph.HubsPerReach, least = long.MaxValue;
            List<Vector> starts;
            for (long reach = graph.Reach; ; reach *= 2)
            {
                starts = Around(goal, reach).Where(node => Joined(node, first)).Select(node => node.At).ToList();
                foreach (Vector start in starts) least = Math.Min(least, start.Distance(goal));
                if (least <= (reach - slack) * Vector.Fine) break;
            }
            starts.RemoveAll(start => start.Distance(goal) > least + slack * Vector.Fine);
            starts.Insert(0, from);
            anchor = first;
            Vector best = from;
            foreach (Vector start in starts)
            {
                Vector place = Approach(start, goal);
                Node found = place.Distance(goal) < best.Distance(goal) ? Anchor(place) : null;
                if (!Joined(found, first)) continue;
                best = place;
                anchor = found;
            }
            return best;
        }

        // Slides towards a goal for as long as that brings it nearer.
        private Vector Approach(Vector at, Vector goal)
        {
            for (int leg = 0; leg < Probe.MaxLegs; leg++)
            {
                work += 8 * LineWork;
                Vector next = probe.Slide(at, (goal - at).Stride);
                if (next.Distance(goal) >= at.Distance(goal)) break;
                at = next;
            }
            return at;
        }
    }
}
