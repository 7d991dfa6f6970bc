using System.Text.Json.Nodes;
using Douki.Declared;

namespace Douki.Rules.Testing;

/// <summary>A player in a test: what they send, and what they have been sent.</summary>
public sealed class Client<THero> where THero : Message, new()
{
    private const int SteerOp = 11, CommandOp = 17, WorldOp = 110, EventOp = 112, ReplyOp = 115;

    private readonly Func<RunningMatch> match;
    private readonly Func<string, object, JsonNode> step;
    private readonly List<(int Op, JsonNode Message)> heard = [];
    private readonly HashSet<uint> view = [];
    private uint lastId;

    internal Client(string user, Func<RunningMatch> match, Func<string, object, JsonNode> step) => (User, this.match, this.step) = (user, match, step);

    /// <summary>Their user id and name.</summary>
    public string User { get; }

    /// <summary>Their entity, as the rules see it.</summary>
    public Player<THero> Hero =>
        Array.Find(match().Mirror.All<Player<THero>>(), player => player.UserId == User) ?? throw new InvalidOperationException($"{User} is not in the world");

    /// <summary>All that they have been sent, in the JSON of docs/protocol.md.</summary>
    public IReadOnlyList<(int Op, JsonNode Message)> Messages => heard;

    /// <summary>Whether their client has been sent an entity, and still has it.</summary>
    public bool Sees(Entity entity) => view.Contains(entity.Id);

    /// <summary>The events of one type that they have heard.</summary>
    public IReadOnlyList<T> Events<T>() where T : Message, new() =>
        [.. heard.Where(h => h.Op == EventOp && (string?)h.Message["name"] == match().Mirror.Kinds.EventName(typeof(T))).Select(h => Codec.Decode<T>(DataOf(h.Message)))];

    /// <summary>Sends a command, and gives its reply.</summary>
    /// <exception cref="Refusal">It is refused, or is cooling down.</exception>
    public TReply Command<TRequest, TReply>(Command<TRequest, TReply> command, TRequest request) where TRequest : Message where TReply : Message
    {
        JsonNode reply = Ask(CommandOp, new { Id = ++lastId, command.Name, Data = request.Encode() }, ReplyOp);
        if ((string?)reply["error"] is { Length: > 0 } error) throw new Refusal(error);
        byte[] data = DataOf(reply);
        return Codec.Fill(command.NewReply(), data, data.Length);
    }

    /// <summary>Keeps them moving in a direction. A length of 1000 or more is their top speed.</summary>
    public void Steer(int dx, int dy) => Send(SteerOp, new { Seq = ++lastId, dx, dy });

    /// <summary>Sends any message of the protocol.</summary>
    public void Send(int op, object message) => step("send", new { User, op, message });

    /// <summary>Closes their socket.</summary>
    public void Leave()
    {
        step("leave", new { User });
        view.Clear();
    }

    internal void Hear(int op, JsonNode message)
    {
        heard.Add((op, message));
        if (op != WorldOp) return;
        foreach (JsonNode? id in message["left"]?.AsArray() ?? []) view.Remove((uint)id!);
        foreach (JsonNode? entity in message["entered"]?.AsArray() ?? []) view.Add((uint)entity!["id"]!);
    }

    private static byte[] DataOf(JsonNode message) => Convert.FromBase64String((string?)message["data"] ?? "");

    private JsonNode Ask(int op, object message, int answerOp)
    {
        int before = heard.Count;
        Send(op, message);
        // A reply leaves with the next tick, or after the save that it waits for.
        for (int ticks = 0; heard.FindIndex(before, h => h.Op == answerOp) < 0 && ticks < match().TickRate; ticks++) step("tick", new { Count = 1 });
        int at = heard.FindIndex(before, h => h.Op == answerOp);
        return at >= 0 ? heard[at].Message : throw new Refusal($"no reply came, but {string.Join(", ", heard.Skip(before).Where(h => h.Op != WorldOp).Select(h => h.Message.ToJsonString()))}");
    }
}
