using System;
using System.Threading;
using Douki;
using UnityEngine;

/// <summary>Put this on a GameObject, start a server with `make run`, and run the game twice.</summary>
public sealed class CounterBehaviour : MonoBehaviour
{
    public string Address = "http://127.0.0.1:7350";

    static readonly byte[] AddOne = new Generated.Add { Amount = 1 }.ToOp();
    readonly CancellationTokenSource leaving = new CancellationTokenSource();
    readonly Counter game = new Counter();
    Match match;
    Runner runner;

    async void Start()
    {
        Application.runInBackground = true;
        try
        {
            var client = await Client.Authenticate(new Server(Address), Guid.NewGuid().ToString(), leaving.Token);
            var found = await client.Find("{\"preset\": \"rts\", \"max_players\": 2}", leaving.Token);
            match = await client.Join(found, null, leaving.Token);
            if (leaving.IsCancellationRequested) match.Dispose();
            else runner = new Runner(match, start => game);
        }
        catch (DoukiException error) { Debug.LogError(error.Message); }
        catch (OperationCanceledException) { }
    }

    void Update()
    {
        if (runner == null) return;
        foreach (object e in runner.Update(TimeSpan.FromSeconds(Time.realtimeSinceStartupAsDouble)))
            if (e is Status status) Debug.Log("The match is " + status.State);
    }

    void OnGUI()
    {
        GUILayout.Label("Total " + game.Total);
        if (GUILayout.Button("Add one") && runner != null && match.State != ConnectionState.Closed) runner.Queue(AddOne);
    }

    void OnDestroy()
    {
        leaving.Cancel();
        match?.Dispose();
    }
}
