using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Douki;
using Generated;

/// <summary>
/// Plays 60 frames a second, and counts the bytes that each allocates on this thread. A frame is that of every player together.
/// There is one on each path in each of three matches: strict lockstep, rollback beside a world under client authority, and a world under server authority.
/// Its arguments are a server's URL, the seconds of a round, and the most rounds. After one to warm up, it stops once each player has had one without allocating.
/// </summary>
public static class Frames
{
    const int PerSecond = 60;
    const string Turns = "'lockstep': {'snapshot_turns': 30}", World = "'game': 'stall', 'world': {'spawns': [[500, 500]]}";
    static readonly JoinOptions[] Paths = { new JoinOptions(), new JoinOptions { Udp = true }, new JoinOptions { NakamaSocket = true } };
    static Server server;

    public static void Main(string[] args)
    {
        CheckTheCounter();
        server = new Server(args[0]);
        MatchRef market = Create("'preset': 'casual', " + World, Paths.Length + 1);
        Match buyer = NewUser().Join(market).Result;
        Seat[] seats = Table(market, 0)
            .Concat(Table(Create("'preset': 'rts', " + Turns, Paths.Length), 0))
            .Concat(Table(Create("'preset': 'hybrid', " + Turns + ", " + World, Paths.Length), 8)).ToArray();
        var bytes = new long[PerSecond * int.Parse(args[1])];
        var clean = new HashSet<Seat>();
        var clock = Stopwatch.StartNew();
        for (int round = 0; round <= int.Parse(args[2]) && clean.Count < seats.Length; round++)
        {
            Array.ForEach(seats, seat => seat.BeginCounting());
            for (int frame = 0; frame < bytes.Length; frame++)
            {
                Thread.Sleep(1000 / PerSecond);
                // A command has a Task, and so is not counted. It makes the events and the changes that the others hear.
                if (frame % 20 == 0) buyer.Call(Commands.Buy, new Order { Apples = 1 });
                buyer.Update();
                bytes[frame] = seats.Sum(seat => seat.CountFrame(clock.Elapsed));
            }
            if (round > 0) clean.UnionWith(seats.Where(seat => seat.Allocated == 0));
        }
        foreach (Seat seat in seats) Console.Error.WriteLine(seat.Finish());
        Console.Error.WriteLine($"{bytes.Count(size => size > 0)} of {bytes.Length} frames allocated, {bytes.Sum()} bytes in all");
        Console.WriteLine("figure csharp_players_allocating " + (seats.Length - clean.Count));
        Console.WriteLine("figure csharp_frame_bytes " + bytes.Average().ToString("0.###", CultureInfo.InvariantCulture));
    }

    static Client NewUser() => Client.Authenticate(server, Guid.NewGuid().ToString()).Result;

    static MatchRef Create(string config, int players) =>
        NewUser().Create(("{" + config + ", 'tick_rate': 30, 'min_players': " + players + ", 'max_players': " + players + "}").Replace('\'', '"')).Result;

    static Seat[] Table(MatchRef match, uint rollback) => Paths.Select(path => new Seat(NewUser().Join(match, path).Result, path, rollback)).ToArray();

    // A zero means something only if the runtime counts the smallest allocation.
    static void CheckTheCounter()
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new byte[1]);
        if (GC.GetAllocatedBytesForCurrentThread() == before) throw new NotSupportedException("this runtime does not count a thread's allocations");
    }
}
