using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Douki;

/// <summary>
/// Plays 60 frames a second, and counts the bytes that each allocates on this thread. A frame is that of four players together:
/// two in a match with turns, rollback and a world under client authority, and two in a world under server authority.
/// One of each pair is on a WebSocket, and the other on UDP.
/// </summary>
public static class Frames
{
    const int PerSecond = 60;
    const uint SnapshotTurns = 300;
    const string Shared = "\"tick_rate\": 30, \"min_players\": 2, \"max_players\": 2";

    public static void Main(string[] args)
    {
        CheckTheCounter();
        var server = new Server(args[0]);
        int count = PerSecond * int.Parse(args[1]);
        var seats = Pair(server, "{\"preset\": \"hybrid\", " + Shared + ", \"lockstep\": {\"snapshot_turns\": " + SnapshotTurns + "}, \"world\": {\"spawns\": [[500, 500]]}}")
            .Concat(Pair(server, "{\"preset\": \"casual\", " + Shared + ", \"world\": {\"spawns\": [[500, 500]]}}")).ToArray();
        var bytes = new long[count];
        var vouches = new int[count];
        var clock = Stopwatch.StartNew();
        for (int frame = -count; frame < count; frame++)
        {
            Thread.Sleep(Math.Max(0, (int)((frame + count) * 1000L / PerSecond - clock.ElapsedMilliseconds)));
            if (frame == 0) Array.ForEach(seats, seat => seat.BeginCounting());
            long snapshots = Snapshots(seats), before = GC.GetAllocatedBytesForCurrentThread();
            foreach (var seat in seats) seat.Frame(clock.Elapsed);
            if (frame < 0) continue;
            bytes[frame] = GC.GetAllocatedBytesForCurrentThread() - before;
            vouches[frame] = (int)(Snapshots(seats) - snapshots);
        }
        foreach (var seat in seats) Console.Error.WriteLine(seat.Finish());
        Report(bytes, vouches);
    }

    static void Report(long[] bytes, int[] vouches)
    {
        long[] steady = bytes.Where((_, frame) => vouches[frame] == 0).ToArray();
        Console.Error.WriteLine($"{steady.Count(size => size > 0)} of {steady.Length} steady frames allocated, {steady.Sum()} bytes in all; " +
            $"the other {bytes.Length - steady.Length} hashed a snapshot");
        Figure("csharp_frame_bytes", steady.Average());
        Figure("csharp_frame_bytes_with_snapshots", bytes.Average());
        if (vouches.Sum() > 0) Figure("csharp_snapshot_bytes", (double)(bytes.Sum() - steady.Sum()) / vouches.Sum());
    }

    static void Figure(string name, double value) => Console.WriteLine("figure " + name + " " + value.ToString("0.###", CultureInfo.InvariantCulture));

    static long Snapshots(Seat[] seats) => seats.Sum(seat => seat.Confirmed / SnapshotTurns);

    static Seat[] Pair(Server server, string config)
    {
        var clients = new[] { 0, 1 }.Select(_ => Client.Authenticate(server, Guid.NewGuid().ToString()).Result).ToArray();
        var match = clients[0].Create(config).Result;
        return clients.Select((client, i) => new Seat(client.Join(match, new JoinOptions { Udp = i == 1 }).Result, i == 1)).ToArray();
    }

    // A zero means something only if the runtime counts the smallest allocation.
    static void CheckTheCounter()
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new byte[1]);
        if (GC.GetAllocatedBytesForCurrentThread() == before) throw new NotSupportedException("this runtime does not count a thread's allocations");
    }
}
