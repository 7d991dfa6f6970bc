using System;
using System.Threading;
using Douki;
using Douki.Wire;

/// <summary>Runs the manual's recipes in one match, on the server whose URL is its argument.</summary>
static class Cook
{
    const string Config = "{\"preset\": \"moba\", \"tick_rate\": 30, \"min_players\": 1, \"max_players\": 1, \"max_spectators\": 5, \"referee\": \"counter\"}";

    static void Main(string[] args)
    {
        Recipes.TheCounterIsDeterministic();
        var server = new Server(args);
        var stop = new CancellationTokenSource();
        var judging = Recipes.Judge(server, "defaulthttpkey", stop.Token);

        string device = Guid.NewGuid().ToString();
        Match first = Recipes.RejoinOrFind(server, device, Config).Done();
        first.Next<Turn>();
        first.Dispose();
        Match match = Recipes.RejoinOrFind(server, device, "a config that would be refused").Done();
        Assert.Equal(first.Welcome.Key, match.Welcome.Key, "the match that was rejoined");

        Client viewer = Client.Authenticate(server, Guid.NewGuid().ToString()).Done();
        Seat.Until("the match is listed", () => viewer.PublicMatches().Done().Count > 0);
        var watching = Recipes.Spectate(viewer);
        Seat.Until("it is watched", () => viewer.PublicMatches().Done()[0].Spectators > 0);

        var runner = new Runner(match, start => new Counter());
        for (int i = 0; i < 10; i++) runner.Queue(new Generated.Add { Amount = 10 }.ToOp());
        string result = null;
        var clock = System.Diagnostics.Stopwatch.StartNew();
        Seat.Until("the referee ends the match", () =>
        {
            foreach (object e in runner.Update(clock.Elapsed)) result = (e as End)?.Result.Text() ?? result;
            return result != null;
        });
        Assert.Equal("reached 100", result);
        Assert.Equal(100u, watching.Done(), "the total that the spectator saw");
        stop.Cancel();
        judging.Wait();
    }
}
