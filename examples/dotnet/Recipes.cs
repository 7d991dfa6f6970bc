using System;
using System.Diagnostics;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>What else a game does, shown on the counter.</summary>
public static class Recipes
{
    public static async Task<Match> RejoinOrFind(Server server, string deviceId, string config)
    {
        var client = await Client.Authenticate(server, deviceId);
        Match match = await client.Rejoin(new JoinOptions { Snapshot = true })
            ?? await client.Join(await client.Find(config));
        return match;
    }

    public static async Task<uint> Spectate(Client client)
    {
        var running = await client.PublicMatches("moba");
        if (running.Count == 0) return 0;
        using (var match = await client.Watch(running[0].Key, new JoinOptions { Snapshot = true }))
        {
            var game = new Counter();
            var runner = new Runner(match, start => game);
            for (var clock = Stopwatch.StartNew(); ; await Task.Delay(16))
                foreach (object e in runner.Update(clock.Elapsed))
                    if (e is Status status && status.State == ConnectionState.Closed) return game.Total;
        }
    }

    public static async Task Judge(Server server, string httpKey, CancellationToken stop)
    {
        var worker = new RefereeWorker(server, httpKey, "counter", (start, label) => new CounterReferee())
        {
            OnError = error => Console.Error.WriteLine(error.Message),
        };
        await worker.Run(stop);
    }

    public static void TheCounterIsDeterministic()
    {
        var turns = Enumerable.Range(1, 100).Select(number =>
        {
            var turn = new Turn { Number = (uint)number };
            SlotInput input = turn.Inputs.Add();
            input.Slot = 1;
            input.Ops.Add().Set(new Generated.Add { Amount = 3 }.ToOp());
            return turn;
        });
        SyncTest.Run(new Counter(), turns);
    }
}

public sealed class CounterReferee : Counter, IReferee
{
    public byte[] Result() => Total >= 100 ? Encoding.UTF8.GetBytes("reached 100") : null;
}
