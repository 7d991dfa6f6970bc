using System;
using System.Collections.Generic;
using System.Linq;
using Douki.Smooth;

/// <summary>Answers the calls of ports_test.go, from standard input.</summary>
public static class GeometryPlayer
{
    static readonly List<Wall> list = new List<Wall>();
    static readonly List<long> answer = new List<long>();
    static Queue<int> numbers;
    static BodySpace space;

    static int Next() => numbers.Dequeue();
    static Spot NextSpot() => new Spot(Next(), Next());
    static Circle NextCircle() => new Circle(NextSpot(), Next(), Next(), (uint)Next());
    static Body NextBody() => space.Body((uint)Next());

    static void Say(params object[] parts)
    {
        foreach (object part in parts)
        {
            if (part is Spot) Say(((Spot)part).X, ((Spot)part).Y);
            else answer.Add(Convert.ToInt64(part));
        }
    }

    public static void Main()
    {
        for (string line; (line = Console.ReadLine()) != null; answer.Clear())
        {
            numbers = new Queue<int>(line.Split(' ').Skip(1).Select(int.Parse));
            Play(line.Split(' ')[0]);
            Console.WriteLine(string.Join(" ", answer));
        }
    }

    static void Play(string call)
    {
        switch (call)
        {
            case "wall":
                list.Add(new Wall { Height = Next(), Layer = Next(), Door = new string('d', Next()), Points = new int[numbers.Count / 2].Select(i => new[] { Next(), Next() }).ToArray() });
                break;
            case "space":
                space = new BodySpace(new Walls(list).Within(new[] { Next(), Next(), Next(), Next() }), Next()) { Budget = Next() };
                list.Clear();
                break;
            case "door": space.SetDoor(new string('d', Next()), Next() == 1); break;
            case "ask": Ask(space.Walls, NextCircle(), NextSpot()); break;
            case "add": space.Add((uint)Next(), NextCircle(), layer: Next(), speed: Next(), isFixed: Next() == 1); break;
            case "remove": space.Remove((uint)Next()); break;
            case "go": NextBody().GoTo(NextSpot(), Next()); break;
            case "chase": NextBody().Chase((uint)Next(), Next()); break;
            case "steer": NextBody().Steer(Next(), Next()); break;
            case "dash": NextBody().Dash(NextSpot(), Next()); break;
            case "stop": NextBody().Stop(); break;
            case "step":
                for (int i = Next(); i > 0; i--)
                {
                    foreach (WalkEvent e in space.Step()) Say(e.Body, !e.Arrived);
                }
                var sum = new Douki.Checksum();
                sum.Add(space.Save());
                Say(space.Touching().Count, sum.Sum, true);
                space.Load(space.Save());
                break;
        }
    }

    static void Ask(Walls m, Circle c, Spot to)
    {
        Say(m.Contains(c.At, c.Z), m.Fits(c), m.Free(c), m.Move(c, to), m.Clear(c, to));
        WalkPath path = m.Path(c, to);
        foreach (Spot point in path.Points) Say(point);
        Say(path.Reaches, path.Work);
        if (m.Sweep(c, to, out Contact met)) Say(met.Wall, met.At, met.SideFrom, met.SideTo);
        if (m.Cast(c.At, to, c.Z, 30, out met)) Say(met.Wall, met.At, met.SideFrom, met.SideTo);
        foreach (Body b in space.Overlap(c)) Say(b.Id);
        if (space.Sweep(c, to, 1, out SweepHit hit) && hit.Body != null) Say(hit.Body.Id, hit.At);
    }
}
