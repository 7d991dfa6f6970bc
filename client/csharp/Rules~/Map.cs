using System.Collections.Concurrent;
using Douki.Smooth;

namespace Douki.Rules;

/// <summary>A match's Tiled map. Matches share it.</summary>
public sealed class Map
{
    private static readonly ConcurrentDictionary<string, Map> Known = [];

    private Map(Sent sent)
    {
        Walls = new Walls(sent.Walls ?? []);
        Spawns = Array.ConvertAll(sent.Spawns ?? [], point => new Spot(point[0], point[1]));
        Properties = sent.Properties ?? [];
        Objects = Array.ConvertAll(sent.Objects ?? [], o => new MapObject(
            o.Id, o.Name, o.Class, o.Layer, new Spot(o.X, o.Y), Array.ConvertAll(o.Points ?? [], point => new Spot(point[0], point[1])), o.Area, o.Solid, o.Properties ?? []));
    }

    /// <summary>Where players start.</summary>
    public IReadOnlyList<Spot> Spawns { get; }

    /// <summary>The map's own.</summary>
    public IReadOnlyDictionary<string, string> Properties { get; }

    /// <summary>Those of every object layer.</summary>
    public IReadOnlyList<MapObject> Objects { get; }

    internal Walls Walls { get; }

    /// <summary>The objects of one class.</summary>
    public IEnumerable<MapObject> OfClass(string name) => Objects.Where(o => o.Class == name);

    internal static Map Read(string json) => Known.GetOrAdd(json, _ => new Map(Codec.Read<Sent>(json == "" ? "{}" : json)));

    internal MapObject WithId(uint id) => Objects.First(o => o.Id == id);

    private sealed record Sent(Wall[]? Walls, int[][]? Spawns, Dictionary<string, string>? Properties, SentObject[]? Objects);

    private sealed record SentObject(
        int Id, string Name, string Class, string Layer, int X, int Y, int[][]? Points, bool Area, bool Solid, Dictionary<string, string>? Properties);
}

/// <summary>An object of a map. At is its middle, and Points its outline. Entities can be in one that is an area.</summary>
public sealed record MapObject(
    int Id, string Name, string Class, string Layer, Spot At, IReadOnlyList<Spot> Points, bool IsArea, bool IsSolid, IReadOnlyDictionary<string, string> Properties);
