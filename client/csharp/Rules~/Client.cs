using System.Text.Json.Nodes;
using Douki.Declared;
using Douki.Smooth;

namespace Douki.Rules.Testing;

/// <summary>A player in a test. What they send is handled at once, under the usual limits.</summary>
public sealed class Client<THero> where THero : Message, new()
{
    private readonly Func<RunningMatch> match;
    private readonly Func<string, object, JsonNode> step;
    private readonly List<(string Name, JsonNode Message)> inbox = [];
    private uint lastId;

    internal Client(string user, Func<RunningMatch> match, Func<string, object, JsonNode> step) => (User, this.match, this.step) = (user, match, step);

    /// <summary>Their user id and name.</summary>
    public string User { get; }

    /// <summary>Their entity, as the rules see it.</summary>
    public Player<THero> Hero =>
        match().Get(2 * (uint)Received("Welcome")[0]["slot"]! - 1) as Player<THero> ?? throw new InvalidOperationException($"{User} is not in the world");

    /// <summary>The messages of one type that they have had, such as "End", in the JSON of docs/protocol.md.</summary>
    public IReadOnlyList<JsonNode> Received(string name) => [.. inbox.Where(entry => entry.Name == name).Select(entry => entry.Message)];

    /// <summary>The events of one type that they have had.</summary>
    public IReadOnlyList<T> Events<T>() where T : Message, new() =>
        [.. Received("Event").Where(heard => (string?)heard["name"] == match().Mirror.Kinds.EventName(typeof(T))).Select(heard => Codec.Decode<T>(DataOf(heard)))];

    /// <summary>Whether an entity is in the view that they have been sent.</summary>
    public bool Sees(Entity entity) => Received("World").Aggregate(false, (seen, world) =>
        (seen && !ListOf(world["left"]).Any(id => (uint)id! == entity.Id)) || ListOf(world["entered"]).Any(entered => (uint)entered!["id"]! == entity.Id));

    /// <summary>Sends a command, and gives its reply.</summary>
    /// <exception cref="Refusal">They are told of an error, whose text it has.</exception>
    public TReply Command<TRequest, TReply>(Command<TRequest, TReply> command, TRequest request) where TRequest : Message where TReply : Message
    {
        uint id = ++lastId;
        Send(new Douki.Wire.Command().ClientOp, new { id, command.Name, Data = request.Encode() });
        JsonNode reply = Received("Reply").LastOrDefault(reply => (uint?)reply["id"] == id) ??
            throw new Refusal((string?)Received("Refusal").LastOrDefault()?["message"] ?? "no reply");
        if ((string?)reply["error"] is { Length: > 0 } error) throw new Refusal(error);
        byte[] data = DataOf(reply);
        return Codec.Fill(command.NewReply(), data, data.Length);
    }

    /// <summary>Sends a direction, under server authority. A length of 1000 is the top speed.</summary>
    public void Steer(int dx, int dy) => Send(new Douki.Wire.Steer().ClientOp, new { Seq = ++lastId, dx, dy });

    /// <summary>Sends a position, under client authority.</summary>
    public void Move(Spot to) => Send(new Douki.Wire.Move().ClientOp, new { Seq = ++lastId, to.X, to.Y });

    /// <summary>Claims a hit as of the last tick, with an aim straight at the other.</summary>
    public void Hit(Entity other) =>
        Send(new Douki.Wire.Hit().ClientOp, new { Id = ++lastId, Other = other.Id, match().Tick, Dx = other.X - Hero.X, Dy = other.Y - Hero.Y });

    /// <summary>Sends any message of the protocol, by its op code.</summary>
    public void Send(int op, object message) => step("send", new { User, op, message });

    /// <summary>Closes their socket.</summary>
    public void Leave() => step("leave", new { User });

    internal void Hear(string name, JsonNode message) => inbox.Add((name, message));

    private static JsonArray ListOf(JsonNode? list) => list?.AsArray() ?? [];

    private static byte[] DataOf(JsonNode message) => Convert.FromBase64String((string?)message["data"] ?? "");
}
