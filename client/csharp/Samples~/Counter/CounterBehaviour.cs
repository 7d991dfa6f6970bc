using System;
using Douki;
using UnityEngine;

/// <summary>Put this on a GameObject, start a server with `make run`, and run the game twice.</summary>
[RequireComponent(typeof(DoukiClient))]
public sealed class CounterBehaviour : MonoBehaviour
{
    static readonly byte[] AddOne = new Generated.Add { Amount = 1 }.ToOp();
    DoukiClient douki;
    Counter game = new Counter();

    void OnEnable()
    {
        douki = DoukiClient.Instance;
        douki.Joined += Play;
    }

    void OnDisable() => douki.Joined -= Play;

    async void Start()
    {
        try
        {
            var client = await douki.SignIn(Guid.NewGuid().ToString());
            await douki.Join(await client.Find("{\"preset\": \"rts\", \"max_players\": 2}", douki.Lifetime));
        }
        catch (DoukiException error) { Debug.LogError(error.Message); }
        catch (OperationCanceledException) { }
    }

    void Play(Match match) => douki.Play(start => game = new Counter());

    void OnGUI()
    {
        GUILayout.Label("Total " + game.Total);
        bool open = douki.Runner != null && douki.Match.State != ConnectionState.Closed;
        if (GUILayout.Button("Add one") && open) douki.Runner.Queue(AddOne);
    }
}
