using System;
using System.Threading;
using Douki;
using Godot;

/// <summary>Attach this to a Label, start a server with `make run`, and run two instances of the game.</summary>
public partial class CounterLabel : Label
{
    [Export] public string Address = "http://127.0.0.1:7350";

    static readonly byte[] AddOne = new Generated.Add { Amount = 1 }.ToOp();
    readonly CancellationTokenSource leaving = new CancellationTokenSource();
    readonly Counter game = new Counter();
    Match match;
    Runner runner;

    public override async void _Ready()
    {
        try
        {
            var client = await Client.Authenticate(new Server(Address), Guid.NewGuid().ToString(), leaving.Token);
            var found = await client.Find("{\"preset\": \"rts\", \"max_players\": 2}", leaving.Token);
            match = await client.Join(found, null, leaving.Token);
            if (leaving.IsCancellationRequested) match.Dispose();
            else runner = new Runner(match, start => game);
        }
        catch (DoukiException error) { GD.PushError(error.Message); }
        catch (OperationCanceledException) { }
    }

    public override void _Process(double delta)
    {
        if (runner == null) return;
        if (Input.IsActionJustPressed("ui_accept") && match.State != ConnectionState.Closed) runner.Queue(AddOne);
        foreach (object e in runner.Update(TimeSpan.FromTicks(10 * (long)Time.GetTicksUsec())))
            if (e is Status status) GD.Print("The match is " + status.State);
        Text = "Total " + game.Total;
    }

    public override void _ExitTree()
    {
        leaving.Cancel();
        match?.Dispose();
    }
}
