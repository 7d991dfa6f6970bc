using Douki.Declared;
using Douki.Wire;

namespace Douki.Rules;

/// <summary>A kind of entity, as game.proto declares it.</summary>
internal sealed record Kind(uint Number, int Radius, Type State, Func<Entity> NewEntity);

/// <summary>The game's kinds and events, found by their generated classes.</summary>
internal sealed class Kinds
{
    private readonly Dictionary<uint, Kind> byNumber = [];
    private readonly Dictionary<Type, Kind> byType = [];
    private readonly Dictionary<Type, string> events = [];

    public void Add(Kind kind) => byNumber[kind.Number] = byType[kind.State] = kind;

    public void AddEvent(Type type, string name) => events[type] = name;

    /// <summary>An entity may outlive its kind's declaration, and is then a plain one.</summary>
    public Entity NewEntity(uint kind) => byNumber.TryGetValue(kind, out Kind? known) ? known.NewEntity() : new Entity<NoState>();

    public Kind Of<T>() => byType.GetValueOrDefault(typeof(T)) ?? throw new ArgumentException($"{typeof(T).Name} has no option (douki.kind) in game.proto");

    public string EventName(Type type) => events.GetValueOrDefault(type) ?? throw new ArgumentException($"{type.Name} has no option (douki.event) in game.proto");
}

/// <summary>Stands for a state that game.proto does not declare.</summary>
public sealed class NoState : Message
{
    /// <inheritdoc/>
    public override void Clear() { }

    /// <inheritdoc/>
    protected override int PutFields(Bytes to, int at) => at;

    /// <inheritdoc/>
    protected override int GetFields(byte[] b, int at, int end, int depth) => end;
}
