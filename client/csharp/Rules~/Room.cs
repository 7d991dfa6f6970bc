using System.Buffers.Binary;
using System.Diagnostics;
using System.Text.Json.Nodes;
using Douki.Declared;
using Douki.Rules.Wire;

namespace Douki.Rules.Testing;

/// <summary>Opens rooms for tests.</summary>
public static class Room
{
    /// <summary>Starts a real match on a manual clock, with no server. It runs DOUKI_COMMAND, or else <c>douki</c> on PATH.</summary>
    /// <param name="rules">The game's.</param>
    /// <param name="config">A preset's name, or a config in JSON.</param>
    /// <param name="nakama">Stands in for Nakama's API.</param>
    /// <param name="folder">The game's. If null, it is the nearest with a presets.yml, from the working directory up.</param>
    public static Room<THero, TState> Open<THero, TState>(Rules<THero, TState> rules, string config, Nakama? nakama = null, string? folder = null)
        where THero : Message, new() where TState : Message, new() =>
        new(rules, config.TrimStart().StartsWith('{') ? JsonNode.Parse(config)! : new { Preset = config }, nakama, folder ?? FindFolder());

    private static string FindFolder()
    {
        for (string? folder = Directory.GetCurrentDirectory(); folder != null; folder = Path.GetDirectoryName(folder))
        {
            if (Path.Exists(Path.Combine(folder, GameFolder.Presets))) return folder;
        }
        throw new FileNotFoundException($"no folder above the working directory has a {GameFolder.Presets}");
    }
}

/// <summary>One match under test. A step in which a hook fails throws, with that hook's stack.</summary>
public sealed class Room<THero, TState> : IDisposable where THero : Message, new() where TState : Message, new()
{
    private readonly Pipe pipe;
    private readonly Dictionary<string, Client<THero>> clients = [];

    internal Room(Rules<THero, TState> rules, object config, Nakama? nakama, string folder)
    {
        pipe = new Pipe(rules, nakama);
        try
        {
            pipe.Send(GameFolder.Hello(rules, folder, "test"));
            Step("open", config);
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    /// <summary>The match as the rules see it. To change it, use <see cref="Run"/>.</summary>
    public Rules<THero, TState>.Match Match =>
        (Rules<THero, TState>.Match?)pipe.Session.Newest ?? throw new InvalidOperationException("the match has not started; join its players first");

    /// <summary>If set, it takes what the server would have logged, and no step throws that.</summary>
    public Action<string>? OnFault { get; set; }

    /// <summary>Seats a user, or brings them back.</summary>
    /// <exception cref="Refusal">They are turned away.</exception>
    public Client<THero> Join(string user)
    {
        var client = clients[user] = new Client<THero>(user, () => Match, Step);
        Step("join", new { user });
        return client.Received("Refusal") is [var refusal, ..] ? throw new Refusal((string)refusal["message"]!) : client;
    }

    /// <summary>Lets so many ticks pass.</summary>
    public void Tick(int count = 1) => Step("tick", new { count });

    /// <summary>Posts as server code does, and gives the rules' reply.</summary>
    public byte[] Post(byte[] data) => Convert.FromBase64String((string?)Step("post", new { data })["reply"] ?? "");

    /// <summary>Sets the scene, as a hook would.</summary>
    public void Run(Action<Rules<THero, TState>.Match> hook)
    {
        pipe.Session.OnTest = _ => hook(Match);
        Step("run", new { });
    }

    /// <summary>Stops a durable match, and resumes it from what it saved. The players must join again.</summary>
    public void Resume() => Step("resume", new { });

    /// <summary>Ends the room's process.</summary>
    public void Dispose() => pipe.Dispose();

    private JsonNode Step(string name, object body)
    {
        JsonNode answer = JsonNode.Parse(pipe.Ask(name, body))!;
        foreach (JsonNode? sent in answer["messages"]?.AsArray() ?? [])
            clients[(string)sent!["user"]!].Hear((string)sent["name"]!, sent["message"]!);
        foreach (JsonNode? fault in answer["faults"]?.AsArray() ?? [])
            (OnFault ?? throw new InvalidOperationException((string?)fault))((string)fault!);
        return answer;
    }
}

/// <summary>A <c>douki room</c> process, and the worker's session with it.</summary>
internal sealed class Pipe : IDisposable
{
    private readonly Process process;
    private readonly BinaryReader output;

    public Pipe(Rules rules, Nakama? nakama)
    {
        string command = Environment.GetEnvironmentVariable("DOUKI_COMMAND") is { Length: > 0 } set ? set : "douki";
        process = Process.Start(new ProcessStartInfo(command, "room") { RedirectStandardInput = true, RedirectStandardOutput = true })!;
        output = new BinaryReader(process.StandardOutput.BaseStream);
        Session = new Session(rules, Send)
        {
            Nakama = nakama ?? new Nakama((method, _) => throw new NotSupportedException($"the rules call Nakama's {method}; pass Room.Open a stand-in")),
            OnWelcome = welcome =>
            {
                if (welcome.Error != "") throw new InvalidOperationException(welcome.Error);
            },
        };
    }

    public Session Session { get; }

    public void Send(FromWorker message)
    {
        byte[] data = message.Encode(), length = new byte[4];
        BinaryPrimitives.WriteInt32LittleEndian(length, data.Length);
        lock (process)
        {
            process.StandardInput.BaseStream.Write([.. length, .. data]);
            process.StandardInput.BaseStream.Flush();
        }
    }

    /// <summary>Serves the room's exchanges until it has answered.</summary>
    public string Ask(string name, object body)
    {
        Task<string> answer = Session.Ask(name, body);
        while (!answer.IsCompleted)
        {
            byte[] data = output.ReadBytes(output.ReadInt32());
            Session.Receive(data, data.Length);
        }
        return answer.GetAwaiter().GetResult();
    }

    public void Dispose()
    {
        process.Kill();
        process.Dispose();
    }
}
