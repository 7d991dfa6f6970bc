using System;
using System.Diagnostics;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>Two players count to 100 together. It needs Counter.cs and generated/Game.cs, from client/csharp/Samples~/Counter.</summary>
static class Program
{
    static void Main(string[] args)
    {
        var server = new Server(args.Length > 0 ? args[0] : "http://127.0.0.1:7350");
        Task.WaitAll(Play(server), Play(server));
    }

    static async Task Play(Server server)
    {
        var client = await Client.Authenticate(server, Guid.NewGuid().ToString());
        var found = await client.Find("{\"preset\": \"rts\", \"max_players\": 2}");
        using (var match = await client.Join(found))
        {
            Counter game = new Counter(), agreed = new Counter();
            var runner = new Runner(match, start => game, new RunnerOptions
            {
                Rollback = 4,
                Confirmed = (turn, state) =>
                {
                    agreed.Load(state);
                    if (agreed.Total < 100) return;
                    var result = new Result();
                    result.Data.CopyFrom(state);
                    match.Send(result);
                },
            });
            for (int i = 0; i < 10; i++) runner.Queue(new Generated.Add { Amount = 5 }.ToOp());

            for (var clock = Stopwatch.StartNew(); ; await Task.Delay(16))
            {
                foreach (object e in runner.Update(clock.Elapsed))
                {
                    if (e is End end) Console.WriteLine(end.Reason + " at " + game.Total);
                    if (e is Status status && status.State == ConnectionState.Closed) return;
                }
            }
        }
    }
}
