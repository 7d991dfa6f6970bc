using System.Buffers.Binary;
using Douki.Rules.Wire;
using Douki.Smooth;
using Douki.Wire;

namespace Douki.Rules;

/// <summary>A worker's copy of one match, and the call that is changing it.</summary>
internal sealed class Mirror
{
    private const int MovedBytes = 20;

    private readonly Dictionary<uint, Entity> entities = [];
    // Those that have left the world, for as long as a call of this exchange may name them.
    private readonly Dictionary<uint, Entity> gone = [];
    // Each kind's entities. A change drops the array, so the rules may change the world while they walk one.
    private readonly Dictionary<Type, Entity[]> lists = [];
    private readonly List<Entity> touched = [];
    private readonly Stack<Action> undo = [];
    private readonly Bytes scratch = new();
    private readonly Entity own;
    private readonly bool hasViews;
    private Answer? answer;

    public Mirror(Kinds kinds, Setup setup, Entity own)
    {
        (Kinds, hasViews) = (kinds, setup.HasViews);
        (this.own = own).Mirror = this;
        Bounds = [.. setup.Bounds];
        Map = Map.Read(setup.Map);
        Walls = setup.OpenDoors.Aggregate(Map.Walls.Within(Bounds), (walls, door) => walls.WithDoor(door, true));
    }

    public Kinds Kinds { get; }

    public int[] Bounds { get; }

    public Map Map { get; }

    public SortedDictionary<uint, Seat> Seats { get; } = [];

    /// <summary>Also has the seats that were freed, which a call may still name.</summary>
    public Dictionary<uint, Seat> LastSeats { get; } = [];

    public SecretRandom Random { get; } = new();

    public uint Tick { get; private set; }

    /// <summary>What a call can change besides entities. A call that fails puts it back.</summary>
    public (uint NextEntity, uint NextTimer, bool HasEnded) Ledger;

    public Walls Walls { get; set; }

    /// <summary>A call has asked for a view, and must be run again once the server sends them.</summary>
    public bool WantsViews { get; private set; }

    public void Apply(Exchange exchange)
    {
        (Tick, Ledger.NextEntity, Ledger.NextTimer) = (exchange.Tick, exchange.NextEntity, exchange.NextTimer);
        Random.Reseed(exchange.Seed);
        gone.Clear();
        foreach (Wire.Seat seat in exchange.Seats)
        {
            if (seat.UserId == "") Seats.Remove(seat.Slot);
            else Seats[seat.Slot] = LastSeats[seat.Slot] = new Seat(seat);
        }
        foreach (uint id in exchange.Removed)
        {
            if (Find(id) is { } entity) TakeOut(entity);
        }
        foreach (Wire.Entity sent in exchange.Entities)
        {
            Entity entity = sent.Id == 0 ? own : Find(sent.Id) ?? Create(sent.Id, sent.Kind, sent.Slot);
            entity.Load(sent.State);
            entity.Place.Radius = sent.Radius;
            if (sent.Gone) TakeOut(entity);
        }
        for (ReadOnlySpan<byte> moved = exchange.Moved.AsSpan(); moved.Length >= MovedBytes; moved = moved[MovedBytes..])
        {
            if (Named(BinaryPrimitives.ReadUInt32LittleEndian(moved)) is not { } entity) continue;
            entity.Place.At = new Spot(BinaryPrimitives.ReadInt32LittleEndian(moved[4..]), BinaryPrimitives.ReadInt32LittleEndian(moved[8..]));
            entity.Place.Z = BinaryPrimitives.ReadInt32LittleEndian(moved[12..]);
            entity.Place.Yaw = BinaryPrimitives.ReadUInt16LittleEndian(moved[16..]);
            entity.Place.IsWalking = moved[18] != 0;
        }
        foreach (View view in exchange.Views) (entities[view.Entity].Sight ??= new View()).CopyFrom(view);
    }

    public Entity[] ViewOf(Entity viewer)
    {
        if (WantsViews = !hasViews) throw new InvalidOperationException("the views have yet to come");
        if (viewer.IsGone || viewer.Sight is not { } own) return [];
        if (own.Filtered) return [.. own.Sees.Select(Find).OfType<Entity>()];
        return Array.FindAll(All<Entity>(), entity => entity.Sight is { } other && Math.Abs((long)other.CellX - own.CellX) <= 1 && Math.Abs((long)other.CellY - own.CellY) <= 1);
    }

    public Entity? Find(uint id) => entities.GetValueOrDefault(id);

    public Entity? Named(uint id) => Find(id) ?? gone.GetValueOrDefault(id);

    /// <summary>The entities of one class, in order of id.</summary>
    public T[] All<T>() where T : Entity
    {
        if (!lists.TryGetValue(typeof(T), out Entity[]? list)) lists[typeof(T)] = list = entities.Values.OfType<T>().OrderBy(entity => entity.Id).ToArray();
        return (T[])list;
    }

    public Spot Clamp(Spot at) => new(Math.Clamp(at.X, Bounds[0], Bounds[2]), Math.Clamp(at.Y, Bounds[1], Bounds[3]));

    public Entity Spawn(Kind kind)
    {
        Entity entity = Create(Ledger.NextEntity, kind.Number, 0);
        Ledger.NextEntity += 2;
        entity.Place.Radius = kind.Radius;
        undo.Push(() => TakeOut(entity));
        return entity;
    }

    public void Remove(Entity entity)
    {
        TakeOut(entity);
        undo.Push(() => PutIn(entity));
    }

    /// <summary>Notes that the call may change an entity. Between calls, as in a test, it notes nothing.</summary>
    public void Touch(Entity entity)
    {
        if (entity.IsTouched || answer == null) return;
        (entity.IsTouched, entity.PlaceBefore) = (true, entity.Place);
        touched.Add(entity);
    }

    public Effect Add(Op op)
    {
        Effect effect = (answer ?? throw new InvalidOperationException("a match can be changed only within one of its hooks")).Effects.Add();
        effect.Op = op;
        return effect;
    }

    /// <summary>Runs a call. If it throws, the mirror is as it was, and the answer has no effects.</summary>
    public void Atomically(Answer to, Action call)
    {
        var before = (Ledger, Walls);
        answer = to;
        try
        {
            call();
            foreach (Entity entity in touched)
            {
                if (entity.IsGone || !entity.Save(scratch)) continue;
                Effect effect = Add(Op.State);
                effect.Entity = entity.Id;
                effect.Data.CopyFrom(scratch);
            }
        }
        catch
        {
            (Ledger, Walls) = before;
            while (undo.TryPop(out Action? step)) step();
            foreach (Entity entity in touched) entity.Revert();
            to.Clear();
            throw;
        }
        finally
        {
            foreach (Entity entity in touched) entity.IsTouched = false;
            touched.Clear();
            undo.Clear();
            answer = null;
        }
    }

    private Entity Create(uint id, uint kind, uint slot)
    {
        Entity entity = Kinds.NewEntity(kind);
        (entity.Mirror, entity.Id, entity.Kind, entity.Slot) = (this, id, kind, slot);
        PutIn(entity);
        return entity;
    }

    private void PutIn(Entity entity)
    {
        (entities[entity.Id], entity.IsGone) = (entity, false);
        DropListsOf(entity);
    }

    private void TakeOut(Entity entity)
    {
        entities.Remove(entity.Id);
        (gone[entity.Id], entity.IsGone) = (entity, true);
        DropListsOf(entity);
    }

    private void DropListsOf(Entity entity)
    {
        for (Type? type = entity.GetType(); type != null; type = type.BaseType) lists.Remove(type);
    }
}
