using System;
using System.Linq;
using System.Threading.Tasks;
using Douki;
using Generated;

/// <summary>Plays the game stall on the node whose URL is its argument.</summary>
public static class Shopping
{
    public static void Main(string[] args)
    {
        Client user = Client.Authenticate(new Server(args), Guid.NewGuid().ToString("N")).Done();
        Match match = user.Join(user.Create("{\"preset\": \"mmo\", \"game\": \"stall\"}").Done()).Done();
        int entered = 0, bought = 0;
        string buyer = "";

        var view = new WorldView(match, new Schema());
        view.OnEnter<Shopper>((entity, shopper) => entered++);
        view.OnChange<Shopper>("apples", (entity, old, now) => bought = now.Apples);
        match.OnEvent<Sale>(new Schema(), (e, sale) => buyer = sale.Buyer);

        var clock = System.Diagnostics.Stopwatch.StartNew();
        Action<string, Func<bool>> drawUntil = (what, holds) => Seat.Until(what, () => view.Update(clock.Elapsed).Count > 0 && holds());
        drawUntil("the shopper is in view", () => entered > 0);
        Task shopping = Shop(match);
        drawUntil("the commands are answered", () => shopping.IsCompleted);
        shopping.GetAwaiter().GetResult();

        match.SetState(new Shopper { Hat = "fez", Apples = 99 });
        drawUntil("the state is drawn", () => view.Own.As<Shopper>().Hat == "fez" && buyer != "");
        Assert.Equal("1 43 43", entered + " " + bought + " " + view.MatchState<Stall>().Sold);
        var open = match.Call(Commands.Buy, new Order { Apples = 1 });
        match.Dispose();
        Assert.Equal("unknown not_run", open.Fails().Code + " " + match.Call(Commands.Buy, new Order()).Fails().Code);
    }

    static async Task Shop(Match match)
    {
        Receipt receipt = await match.Call(Commands.Buy, new Order { Apples = 2 });
        Assert.Equal("2 0", receipt.Apples + " " + receipt.Margin);
        var refused = match.Call(Commands.Buy, new Order { Apples = -1 });
        await Task.WhenAll(Enumerable.Range(0, 40).Select(async _ =>
        {
            if ((await match.Call(Commands.Buy, new Order { Apples = 1 })).Apples % 10 == 0) match.Drop();
        }));
        Assert.Equal("refused", refused.Fails().Code);
        Assert.Equal(43, (await match.Call(Commands.Buy, new Order { Apples = 1 })).Apples);
    }
}
