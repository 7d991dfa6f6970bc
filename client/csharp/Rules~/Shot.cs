using Douki.Smooth;

namespace Douki.Rules;

/// <summary>A claim of a hit.</summary>
public sealed class Shot
{
    internal Shot(Mirror mirror, Wire.Call call, Entity? attacker, Entity? victim)
    {
        Wire.Shot shot = call.Shot.Value;
        (Attacker, Victim, Data, Tick, Miss) = (attacker, victim, call.Data.ToArray(), shot.Tick, shot.Miss == "" ? null : shot.Miss);
        (Aim, AttackerAt, VictimAt) = (Triple(shot.Aim), Triple(shot.Attacker), Triple(shot.Victim));
        Impact = shot.Impact is [var x, var y, ..] ? new Impact(new Spot(x, y), mirror.Named(shot.Struck)) : null;

        static (int, int, int) Triple(List<int> numbers) => (numbers[0], numbers[1], numbers[2]);
    }

    /// <summary>Null if a victim's claim names nobody whom they can see.</summary>
    public Entity? Attacker { get; }

    /// <summary>Null if an attacker's claim names nobody whom they can see.</summary>
    public Entity? Victim { get; }

    /// <summary>Why the match's own checks refuse it, or null.</summary>
    public string? Miss { get; }

    /// <summary>The one that it was judged at.</summary>
    public uint Tick { get; }

    /// <summary>Where the attacker was shown at that tick.</summary>
    public (int X, int Y, int Z) AttackerAt { get; }

    /// <summary>Where the victim was shown at that tick.</summary>
    public (int X, int Y, int Z) VictimAt { get; }

    /// <summary>Where the line of fire first met a wall or a body, as they stood at that tick.</summary>
    public Impact? Impact { get; }

    /// <summary>The sender's word.</summary>
    public (int X, int Y, int Z) Aim { get; }

    /// <summary>The sender's word.</summary>
    public byte[] Data { get; }
}

/// <summary>Where a ray has stopped. The entity is null for a wall.</summary>
public sealed record Impact(Spot At, Entity? Entity);

/// <summary>A line of fire, whose points are shares of its length.</summary>
internal readonly struct Ray(Spot from, Spot to, int fromZ, int toZ)
{
    private readonly double dx = (double)to.X - from.X, dy = (double)to.Y - from.Y, dz = (double)toZ - fromZ;

    public Spot At(double share) => new(Round(from.X + share * dx), Round(from.Y + share * dy));

    public double ShareTo(Spot spot) => double.Hypot((double)spot.X - from.X, (double)spot.Y - from.Y) / double.Hypot(dx, dy);

    /// <summary>Where it first touches a sphere, if it does.</summary>
    public double? Enters(Spot centre, double z, double radius)
    {
        double cx = (double)centre.X - from.X, cy = (double)centre.Y - from.Y, cz = z - fromZ;
        double a = dx * dx + dy * dy + dz * dz, b = dx * cx + dy * cy + dz * cz, c = cx * cx + cy * cy + cz * cz - radius * radius;
        if (c <= 0) return 0;
        double share = (b - Math.Sqrt(b * b - a * c)) / a;
        return share is >= 0 and <= 1 ? share : null;
    }

    private static int Round(double value) => (int)Math.Round(value, MidpointRounding.AwayFromZero);
}
