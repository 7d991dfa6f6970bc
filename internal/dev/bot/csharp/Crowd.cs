using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Douki;

/// <summary>The C# players of `make chaos` and `make crossplay`, all on one game thread. See ../troupe.go for the arguments and orders.</summary>
static class Crowd
{
    const int FrameMs = 33, PatienceMs = 60000;

    static void Main(string[] args)
    {
        var orders = new ConcurrentQueue<string>();
        new Thread(() =>
        {
            for (string line; (line = Console.ReadLine()) != null;) orders.Enqueue(line);
            orders.Enqueue("calm");
        }) { IsBackground = true }.Start();

        var server = new Server("http://127.0.0.1:" + args[0], "http://127.0.0.1:" + args[1]);
        var joins = args.Skip(2).Select(async (id, i) =>
        {
            Client client = await Client.Authenticate(server, Guid.NewGuid().ToString());
            return new Bot(await client.Join(new MatchRef(id), new JoinOptions { Udp = i % 2 == 0 }));
        }).ToList();

        Stopwatch clock = Stopwatch.StartNew(), calm = new Stopwatch();
        for (; joins.Any(join => !join.IsCompleted || !join.Result.Done); Thread.Sleep(FrameMs))
        {
            string order;
            if (orders.TryDequeue(out order) && order == "calm") calm.Start();
            foreach (Bot bot in joins.Where(join => join.IsCompleted).Select(join => join.Result).Where(bot => bot.Lost == ""))
            {
                if (order == "drop") bot.Match.Drop();
                if (order == "corrupt") bot.Corrupt();
                bot.Update(clock.Elapsed, calm.IsRunning);
                if (calm.ElapsedMilliseconds > PatienceMs && !bot.Done) bot.Lost = "it never came back";
            }
        }
        Console.WriteLine(Bot.Join(joins.Select(join => join.Result.Report())));
        foreach (var join in joins) join.Result.Match.Dispose();
    }
}
