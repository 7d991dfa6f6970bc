using Douki.Declared;
using Douki.Rules.Wire;
using Douki.Smooth;
using Douki.Wire;

namespace Douki.Rules;

/// <summary>
/// A player, a monster or a thing. Test for its kind with <c>is Entity&lt;Slime&gt; slime</c>.
/// Between hooks keep its id, and not the object. An order to one that is gone does nothing.
/// </summary>
public abstract class Entity
{
    internal Mirror Mirror = null!;
    internal Place Place, PlaceBefore;
    internal bool IsTouched;
    internal Wire.View? Sight;

    private protected Entity() { }

    /// <summary>It is never used again, unless it is a player's.</summary>
    public uint Id { get; internal set; }

    /// <summary>Its (douki.kind).</summary>
    public uint Kind { get; internal set; }

    /// <summary>0 unless it is a player.</summary>
    public uint Slot { get; internal set; }

    /// <summary>Whether it has left the world.</summary>
    public bool IsGone { get; internal set; }

    /// <summary>Where it is.</summary>
    public Spot At => Place.At;

    /// <summary>Of <see cref="At"/>.</summary>
    public int X => Place.At.X;

    /// <summary>Of <see cref="At"/>.</summary>
    public int Y => Place.At.Y;

    /// <summary>Its height, in a world of three dimensions.</summary>
    public int Z => Place.Z;

    /// <summary>Its facing, with 65,536 to the full turn.</summary>
    public ushort Yaw => Place.Yaw;

    /// <summary>Of its body.</summary>
    public int Radius => Place.Radius;

    /// <summary>Whether it has a GoTo or a Chase that has not ended.</summary>
    public bool IsWalking => Place.IsWalking;

    /// <summary>The straight distance from its middle.</summary>
    public double DistanceTo(Spot spot) => Math.Sqrt(SquareTo(spot));

    /// <summary>The straight distance between the two middles.</summary>
    public double DistanceTo(Entity other) => DistanceTo(other.At);

    /// <summary>What it saw as this tick began, itself included, in order of id. That is its nine cells, or all that a player is shown.</summary>
    public IReadOnlyList<Entity> View() => Mirror.ViewOf(this);

    /// <summary>Puts it at the nearest place where it fits, whatever its speed and the walls between. Clients draw it gliding there.</summary>
    public void Move(Spot to) => Put(Op.Move, to);

    /// <summary>Is like Move, but clients draw it in its new place at once.</summary>
    public void Teleport(Spot to) => Put(Op.Teleport, to);

    /// <summary>Keeps it moving in a direction. A length of 1000 or more is its top speed, and (0, 0) stops. It ends a walk.</summary>
    public void Steer(int dx, int dy)
    {
        if (Order(Op.Steer, dx, dy) != null) Place.IsWalking = false;
    }

    /// <summary>Walks it round walls and bodies until it is within a distance of a goal. Arrived or Unreachable follows.</summary>
    public void GoTo(Spot goal, int within = 0) => Walk((Op.GoTo, 0, goal.X, goal.Y, within));

    /// <summary>Is GoTo for a goal that moves. It rests while the gap between the bodies is within a distance. With no target it stops.</summary>
    public void Chase(Entity? target, int within = 0)
    {
        if (target is { IsGone: false }) Walk((Op.Chase, target.Id, 0, 0, within));
        else if (IsWalking) Stop();
    }

    /// <summary>Ends its steering or its walk.</summary>
    public void Stop() => Steer(0, 0);

    /// <summary>Moves it by so much over some ticks, sliding along walls: a dash, a roll or a knock-back.</summary>
    public void Dash(int dx, int dy, int ticks) => Order(Op.Dash, dx, dy, ticks);

    /// <summary>Gives it a top speed of its own. At 0 it is rooted.</summary>
    public void SetSpeed(int unitsPerSecond) => Order(Op.Speed, n: unitsPerSecond);

    /// <summary>Sets Z, in a world of three dimensions.</summary>
    public void SetHeight(int z)
    {
        if (Order(Op.Height, n: z) == null) return;
        Place.Z = z;
        Settle(At);
    }

    /// <summary>Sets Yaw, in a world of three dimensions.</summary>
    public void SetFacing(ushort yaw)
    {
        if (Order(Op.Facing, n: yaw) != null) Place.Yaw = yaw;
    }

    /// <summary>Gives it a body of its own. A fixed one is never pushed, and a sensor only touches.</summary>
    public void SetBody(int radius, bool isFixed = false, bool isSensor = false)
    {
        if (Order(Op.Body, isFixed ? 1 : 0, isSensor ? 1 : 0, radius) == null) return;
        Place.Radius = radius;
        Settle(At);
    }

    /// <summary>Says when one player sees it or, with no viewer, every player, also those who join later.</summary>
    public void SetVisibility(Visibility visibility, Entity? viewer = null)
    {
        if (viewer?.Slot == 0) throw new ArgumentException("a viewer is a player", nameof(viewer));
        if (Order(Op.Visibility, n: (int)visibility) is { } effect) effect.Slot = viewer?.Slot ?? 0;
    }

    /// <summary>Sends an event to the players who see it.</summary>
    public void Emit(Emitted @event)
    {
        if (Order(Op.Emit) is { } effect) @event.Fill(effect, Mirror.Kinds);
    }

    internal double SquareTo(Spot spot)
    {
        double dx = (double)spot.X - X, dy = (double)spot.Y - Y;
        return dx * dx + dy * dy;
    }

    /// <summary>Takes the state that the server has.</summary>
    internal abstract void Load(Bytes state);

    /// <summary>Encodes the state, if the call has changed it.</summary>
    internal abstract bool Save(Bytes to);

    /// <summary>Forgets what the call has changed.</summary>
    internal virtual void Revert() => Place = PlaceBefore;

    internal Effect? Order(Op op, int x = 0, int y = 0, int n = 0)
    {
        if (IsGone) return null;
        Effect effect = Mirror.Add(op);
        (effect.Entity, effect.X, effect.Y, effect.N) = (Id, x, y, n);
        Mirror.Touch(this);
        return effect;
    }

    internal void Settle(Spot at) => Place.At = Radius > 0 ? Mirror.Walls.Free(new Circle(Mirror.Clamp(at), Radius, Z)) : Mirror.Clamp(at);

    private void Put(Op op, Spot to)
    {
        if (Order(op, to.X, to.Y) != null) Settle(to);
    }

    private void Walk((Op Op, uint Target, int X, int Y, int Within) walk)
    {
        if ((IsWalking && walk == Place.Walk) || Order(walk.Op, walk.X, walk.Y, walk.Within) is not { } effect) return;
        (effect.Other, Place.Walk, Place.IsWalking) = (walk.Target, walk, true);
    }
}

/// <summary>An entity of one kind.</summary>
public class Entity<T> : Entity where T : Message, new()
{
    private readonly T state = new();
    private readonly Bytes saved = new();
    private bool isDecoded, isLent;

    internal Entity() { }

    /// <summary>Its declared state, to be changed in place.</summary>
    public T State
    {
        get
        {
            if (!isDecoded) Codec.Fill(state, saved.Array, saved.Length);
            Mirror.Touch(this);
            // What is changed outside a hook, as by a test, must not last.
            isDecoded = isLent = IsTouched;
            return state;
        }
    }

    internal override void Load(Bytes from)
    {
        saved.CopyFrom(from);
        isDecoded = isLent = false;
    }

    internal override bool Save(Bytes to)
    {
        if (!isLent) return false;
        isLent = false;
        to.Clear();
        state.Encode(to);
        if (to.AsSpan().SequenceEqual(saved.AsSpan())) return false;
        saved.CopyFrom(to);
        return true;
    }

    internal override void Revert()
    {
        base.Revert();
        isDecoded = isLent = false;
    }
}

/// <summary>An event to send: a message of game.proto, or plain bytes. Either converts to it.</summary>
public readonly struct Emitted
{
    private readonly object content;

    private Emitted(object content) => this.content = content;

    /// <summary>The message has option (douki.event).</summary>
    public static implicit operator Emitted(Message message) => new(message);

    /// <summary>There are at most 2,048 bytes.</summary>
    public static implicit operator Emitted(byte[] bytes) => new(bytes);

    internal void Fill(Effect effect, Kinds kinds)
    {
        if (content is Message message)
        {
            effect.Name = kinds.EventName(message.GetType());
            message.Encode(effect.Data);
        }
        else effect.Data.Set((byte[])content);
    }
}

/// <summary>When a player sees an entity.</summary>
public enum Visibility
{
    /// <summary>While it is within their sight. This is the default.</summary>
    Nearby,
    /// <summary>Never. It leaks no move, event or verdict.</summary>
    Never,
    /// <summary>Wherever it is.</summary>
    Always,
}

/// <summary>All that is mirrored of an entity, besides its state.</summary>
internal struct Place
{
    public Spot At;
    public int Z, Radius;
    public ushort Yaw;
    public bool IsWalking;
    public (Op Op, uint Target, int X, int Y, int Within) Walk;
}
