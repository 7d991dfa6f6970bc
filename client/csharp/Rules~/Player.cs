using Douki.Declared;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>A player's entity. In a zone with characters, its state is the character.</summary>
public sealed class Player<T> : Entity<T> where T : Message, new()
{
    internal Player() { }

    /// <summary>Who they are, and what they have brought.</summary>
    public Seat Seat => Mirror.LastSeats.GetValueOrDefault(Slot) ?? new Seat(new Wire.Seat { Slot = Slot, Quit = true });

    /// <summary>Nakama's.</summary>
    public string UserId => Seat.UserId;

    /// <summary>Nakama's.</summary>
    public string Username => Seat.Username;

    /// <summary>Sends an event to this player alone, with the fields that an owner sees.</summary>
    public void Tell(Emitted @event) => @event.Fill(Add(Op.EmitTo), Mirror.Kinds);

    /// <summary>Lets them see so many cells in each direction, from 1 to 16.</summary>
    public void SetSight(int cells) => Add(Op.Sight).N = cells;

    /// <summary>Gives them another's view or, with null, their own again.</summary>
    public void Follow(Player<T>? other) => Add(Op.Follow).Other = other?.Slot ?? 0;

    /// <summary>Shows them up to the last 30 seconds as another player saw those, without that player's own fields. It needs world.record.</summary>
    public void ShowKillCam(Player<T> of, TimeSpan length)
    {
        Effect effect = Add(Op.KillCam);
        (effect.Other, effect.N) = (of.Slot, checked((int)length.TotalMilliseconds));
    }

    /// <summary>Keeps up to the last 30 seconds of the whole world for the operator, as evidence about them. It needs world.record.</summary>
    public void Clip(TimeSpan length, string note = "")
    {
        Effect effect = Add(Op.Clip);
        (effect.N, effect.Name) = (checked((int)length.TotalMilliseconds), note);
    }

    /// <summary>Keeps their entity in the world for so long after they have gone, up to ten minutes.</summary>
    public void SetLinger(TimeSpan time) => Add(Op.Linger).N = checked((int)time.TotalMilliseconds);

    /// <summary>Takes their seat away, once the hook has returned. They are shown the reason, and may join afresh.</summary>
    public void Kick(string reason) => Add(Op.Kick).Name = reason;

    /// <summary>Sends their character to another zone, which is made if need be. A zone's name takes the place of the preset's. Left follows.</summary>
    public void Travel(string preset, string zone = "", string entry = "") => Add(Op.Travel).Data.Set(Codec.WriteBytes(new { preset, zone, entry }));

    private Effect Add(Op op)
    {
        Effect effect = Order(op) ?? new Effect(); // What is meant for one who is gone goes nowhere.
        effect.Slot = Slot;
        return effect;
    }
}

/// <summary>What a slot holds, also while its player is away.</summary>
public sealed class Seat
{
    private readonly Wire.Seat seat = new();

    internal Seat(Wire.Seat sent) => seat.CopyFrom(sent);

    /// <summary>From 1.</summary>
    public uint Slot => seat.Slot;

    /// <summary>Nakama's.</summary>
    public string UserId => seat.UserId;

    /// <summary>Nakama's. It is empty until they have come.</summary>
    public string Username => seat.Username;

    /// <summary>From the config's seats.</summary>
    public uint Team => seat.Team;

    /// <summary>From the config's seats.</summary>
    public string Data => seat.Data;

    /// <summary>The player's own word.</summary>
    public byte[] Pick => seat.Pick.ToArray();

    /// <summary>Whether the player is in the match now.</summary>
    public bool IsPresent => seat.Present;

    /// <summary>Is set, during Left, for a player who has given the seat up, is kicked, or travels.</summary>
    public bool HasQuit => seat.Quit;

    /// <summary>The value that Admit gave.</summary>
    public TValue? Admitted<TValue>() => seat.Admitted == "" ? default : Codec.Read<TValue>(seat.Admitted);
}
