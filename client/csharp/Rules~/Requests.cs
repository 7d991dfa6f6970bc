using System.Text.Json;
using System.Text.Json.Nodes;
using Douki.Declared;
using Douki.Smooth;

namespace Douki.Rules;

/// <summary>Turns a player away, or refuses their command. They are shown its text, and that of no other exception.</summary>
public sealed class Refusal(string text) : Exception(text);

/// <summary>Nakama's server API, for admission, slow work and the end call.</summary>
/// <param name="call">Takes a method's name and its arguments, and gives what it returns. A test passes its own.</param>
public sealed class Nakama(Func<string, JsonArray, Task<JsonArray>> call)
{
    /// <summary>Calls a method of Go's <c>runtime.NakamaModule</c>, with the arguments after its context. It gives all that it returns, and throws its error.</summary>
    public Task<JsonArray> Call(string method, params object?[] arguments) => call(method, JsonSerializer.SerializeToNode(arguments)!.AsArray());

    /// <summary>The same, and reads the first value that it returns. A property UserId reads <c>user_id</c>.</summary>
    public async Task<T?> Call<T>(string method, params object?[] arguments) => (await Call(method, arguments))[0].Deserialize<T>(Codec.Options);

    /// <summary>Reads a user's wallet.</summary>
    public async Task<Wallet> Wallet(string userId) => Codec.Read<Wallet>((string?)(await Call("AccountGetId", userId))[0]!["wallet"] ?? "{}");

    /// <summary>Adds to a wallet, or takes from it. Within a match, Pay does that exactly once.</summary>
    public Task UpdateWallet(string userId, Wallet changes, object? metadata = null) => Call("WalletUpdate", userId, changes, metadata ?? new { }, true);

    /// <summary>Reads an object of the storage, or gives the default if there is none. With no user, the server owns it.</summary>
    public async Task<T?> Read<T>(string collection, string key, string userId = "") =>
        (await Call("StorageRead", [new[] { new { collection, key, userId } }]))[0] is JsonArray and [var found] ? Codec.Read<T>((string)found!["value"]!) : default;

    /// <summary>Writes one, which its owner may read and no client may change. With the version "*", this fails if it exists.</summary>
    public Task Write(string collection, string key, object value, string userId = "", string version = "") =>
        Call("StorageWrite", [new[] { new { collection, key, userId, Value = Codec.Write(value), version, PermissionRead = 1 } }]);
}

/// <summary>What came of slow work. It has an Error if the work threw, took too long, or lost its worker.</summary>
public sealed record Outcome<T>(T? Value, string? Error);

/// <summary>A user who asks to play. Character is null for one who has none, and Entry is what Travel gave.</summary>
public sealed record Arrival<THero>(
    uint Slot, string UserId, string Username, string Key, string Zone, IReadOnlyDictionary<string, string> Tags, THero? Character, string Entry, bool Returning)
    where THero : Message
{
    /// <summary>The match's.</summary>
    public IReadOnlyDictionary<string, string> Tags { get; } = Tags ?? new Dictionary<string, string>();
}

/// <summary>Lets a player in, at a place or else at a spawn. Value is kept as JSON, for <see cref="Seat.Admitted"/>.</summary>
public sealed record Admission(Spot? At = null, object? Value = null);

/// <summary>A journey that has failed. Cause is "refused", "full" or "broken", and Message the text of a Refusal.</summary>
public sealed record Return(string Preset, string Zone, string Entry, string Cause, string Message);

/// <summary>Why a match has stopped. If it is Resumable and RolledBack, it would go on from its last save, without what has happened since.</summary>
public sealed record Stop(string Reason, bool Resumable, bool RolledBack);

/// <summary>A state that must be migrated: an entity's of a Kind, or the Match's own. Unless it is Plain, Data is a message of that Version.</summary>
/// <remarks>Private is a player's plain private state.</remarks>
public sealed record Stored(uint Kind, bool Match, bool Plain, uint Version, byte[]? Data, byte[]? Private = null)
{
    /// <summary>Reads Data as the old message, which game.proto keeps under another name.</summary>
    public T As<T>() where T : Message, new() => Codec.Decode<T>(Data ?? []);
}

/// <summary>A match that has ended for good. docs/server-code.md describes each part.</summary>
public sealed record Ending(
    string Key, string Preset, string Origin, string Reason, byte[]? Result, string DecidedBy, IReadOnlyDictionary<string, string>? Tags,
    IReadOnlyList<Participant> Players, IReadOnlyList<uint>? Places)
{
    /// <summary>The rest of the payload, such as "reports", "absences" and "ratings".</summary>
    [System.Text.Json.Serialization.JsonExtensionData]
    public Dictionary<string, JsonElement> More { get; init; } = [];
}

/// <summary>A player in an Ending.</summary>
public sealed record Participant(uint Slot, string UserId, string Username, uint Team, string Data, byte[]? Pick);
