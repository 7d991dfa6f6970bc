using Douki.Declared;
using Douki.Rules.Wire;
using Douki.Smooth;

namespace Douki.Rules;

public abstract partial class Rules<THero, TState>
{
    /// <summary>The rules' hold on one match, for the length of a hook.</summary>
    public sealed class Match : RunningMatch
    {
        private readonly Methods methods;
        private readonly Entity<TState> own;

        internal Match(Rules rules, Setup setup) : this(rules, setup, new Entity<TState>()) { }

        private Match(Rules rules, Setup setup, Entity<TState> own) : base(new Mirror(rules.Kinds, setup, own), setup) => (methods, this.own) = (rules.Methods, own);

        /// <summary>The match's own declared state, to be changed in place.</summary>
        public TState State => own.State;

        /// <summary>Those in the match now, in slot order.</summary>
        public IEnumerable<Player<THero>> Players => Mirror.All<Player<THero>>().Where(player => player.Seat.IsPresent);

        /// <summary>Calls a method of the rules after a time. The timer is saved with the match.</summary>
        /// <returns>Its id, for <see cref="RunningMatch.Cancel"/>.</returns>
        public uint After(TimeSpan time, Action<Match> method) => SetTimer(time, methods.NameOf(method), null);

        /// <summary>The same, with data that is saved as JSON.</summary>
        public uint After<T>(TimeSpan time, Action<Match, T> method, T data) => SetTimer(time, methods.NameOf(method), data);

        /// <summary>Runs a slow method of the rules off the loop, for up to 30 s, and then another as a hook. Input and result pass as JSON.</summary>
        public void Work<TInput, TResult>(Func<Nakama, TInput, Task<TResult>> work, TInput input, Action<Match, TInput, Outcome<TResult>> then) =>
            AddJson(Op.Work, methods.NameOf(work) + Methods.Then + methods.NameOf(then), new { input });

        /// <summary>The same, for work whose outcome the match need not hear.</summary>
        public void Work<TInput>(Func<Nakama, TInput, Task> work, TInput input) => AddJson(Op.Work, methods.NameOf(work), new { input });
    }
}

/// <summary>All of a match that is the same in every game.</summary>
public abstract partial class RunningMatch
{
    private readonly int eyeHeight;

    private protected RunningMatch(Mirror mirror, Setup setup)
    {
        (Mirror, Key, Preset, Zone, TickRate, eyeHeight) = (mirror, setup.Key, setup.Preset, setup.Zone, (int)setup.TickRate, setup.EyeHeight);
        var tags = new Dictionary<string, string>();
        foreach (var tag in setup.Tags) tags[tag.Key] = tag.Value;
        Tags = tags;
    }

    internal Mirror Mirror { get; }

    /// <summary>The match's name for good.</summary>
    public string Key { get; }

    /// <summary>The one that it was made from.</summary>
    public string Preset { get; }

    /// <summary>Empty unless the match is one.</summary>
    public string Zone { get; }

    /// <summary>From its config.</summary>
    public IReadOnlyDictionary<string, string> Tags { get; }

    /// <summary>Ticks a second.</summary>
    public int TickRate { get; }

    /// <summary>Counts from 1 again after a resume, so use a timer for what must last.</summary>
    public uint Tick => Mirror.Tick;

    /// <summary>By slot.</summary>
    public IReadOnlyDictionary<uint, Seat> Seats => Mirror.Seats;

    /// <summary>Numbers that no player can know.</summary>
    public Random Random => Mirror.Random;

    /// <summary>It is empty in a match without one.</summary>
    public Map Map => Mirror.Map;

    /// <summary>The map's walls, with its doors as they stand now.</summary>
    public Walls Walls => Mirror.Walls;

    /// <summary>The least and the greatest position.</summary>
    public (Spot Least, Spot Greatest) Bounds => (new(Mirror.Bounds[0], Mirror.Bounds[1]), new(Mirror.Bounds[2], Mirror.Bounds[3]));

    /// <summary>Adds an entity, whose state is a copy of this one.</summary>
    public Entity<T> Spawn<T>(T state, Spot at) where T : Message, new()
    {
        Kind kind = Mirror.Kinds.Of<T>();
        if (kind.Number == 0) throw new ArgumentException($"{typeof(T).Name} is the players' kind, and only joining makes one");
        Effect effect = Mirror.Add(Op.Spawn);
        state.Encode(effect.Data);
        var entity = (Entity<T>)Mirror.Spawn(kind);
        (effect.Entity, effect.Other, effect.X, effect.Y) = (entity.Id, kind.Number, at.X, at.Y);
        entity.Load(effect.Data);
        entity.Settle(at);
        return entity;
    }

    /// <summary>Takes away an entity that Spawn made.</summary>
    public void Remove(Entity entity)
    {
        if (entity.Slot != 0) throw new ArgumentException("a player cannot be removed; use Kick");
        if (entity.Order(Op.Remove) != null) Mirror.Remove(entity);
    }

    /// <summary>Gives null if the entity is gone or of another kind, so it also checks an id that a player has sent.</summary>
    public Entity<T>? Get<T>(uint id) where T : Message, new() => Get(id) as Entity<T>;

    /// <summary>Finds an entity of any kind.</summary>
    public Entity? Get(uint id) => Mirror.Find(id);

    /// <summary>Each entity of a kind, in order of id. The world may be changed on the way.</summary>
    public IReadOnlyList<Entity<T>> All<T>() where T : Message, new() => Mirror.All<Entity<T>>();

    /// <summary>The whole world, in order of id.</summary>
    public IReadOnlyList<Entity> All() => Mirror.All<Entity>();

    /// <summary>The other entity of a kind that is nearest to one, hidden or not. Of equals it gives the lower id.</summary>
    public Entity<T>? Nearest<T>(Entity from, Func<Entity<T>, bool>? where = null) where T : Message, new()
    {
        Entity<T>? nearest = null;
        double least = double.PositiveInfinity;
        foreach (Entity<T> other in Mirror.All<Entity<T>>())
        {
            double far = other.SquareTo(from.At);
            if (far < least && other != from && (where == null || where(other))) (nearest, least) = (other, far);
        }
        return nearest;
    }

    /// <summary>The entities of a kind that are no farther than a radius from a point.</summary>
    public IReadOnlyList<Entity<T>> Within<T>(Spot centre, int radius) where T : Message, new() =>
        Array.FindAll(Mirror.All<Entity<T>>(), entity => entity.DistanceTo(centre) <= radius);

    /// <summary>The same, of every kind.</summary>
    public IReadOnlyList<Entity> Within(Spot centre, int radius) => Array.FindAll(Mirror.All<Entity>(), entity => entity.DistanceTo(centre) <= radius);

    /// <summary>Each pair of circles that touch, with the larger first.</summary>
    /// <param name="radius">Gives an entity's circle, in place of its body. One with a negative radius takes no part.</param>
    public IReadOnlyList<(Entity Larger, Entity Smaller)> Overlaps(Func<Entity, int>? radius = null)
    {
        var circles = All().Select(entity => (Of: entity, R: (long)(radius?.Invoke(entity) ?? entity.Radius))).Where(c => c.R >= 0).OrderBy(c => c.Of.X - c.R).ToArray();
        var pairs = new List<(Entity Larger, Entity Smaller)>();
        for (int i = 0; i < circles.Length; i++)
        {
            for (int j = i + 1; j < circles.Length && circles[j].Of.X - circles[j].R <= circles[i].Of.X + circles[i].R; j++)
            {
                var (a, b) = (circles[i], circles[j]);
                if (a.Of.DistanceTo(b.Of) <= a.R + b.R) pairs.Add(a.R > b.R || (a.R == b.R && a.Of.Id < b.Of.Id) ? (a.Of, b.Of) : (b.Of, a.Of));
            }
        }
        return [.. pairs.OrderBy(pair => (pair.Larger.Id, pair.Smaller.Id))];
    }

    /// <summary>Gives a body to every entity of a kind, now and later, but for those that have their own. Their Radius shows it from the next tick.</summary>
    public void SetBody<T>(int radius, bool isFixed = false, bool isSensor = false) where T : Message, new()
    {
        uint kind = Mirror.Kinds.Of<T>().Number;
        Effect effect = Mirror.Add(Op.KindBody);
        (effect.Other, effect.N, effect.X, effect.Y) = (kind, radius, isFixed ? 1 : 0, isSensor ? 1 : 0);
    }

    /// <summary>Follows a ray to the first wall or body that it meets, as they stand now. It gives null if it meets none.</summary>
    /// <param name="from">Where it starts.</param>
    /// <param name="to">Where it ends.</param>
    /// <param name="stops">Says which bodies stop it. If null, only walls do.</param>
    /// <param name="fromZ">The height of its start, in a world of three dimensions.</param>
    /// <param name="toZ">The height of its end.</param>
    public Impact? Cast(Spot from, Spot to, Func<Entity, bool>? stops = null, int fromZ = 0, int toZ = 0)
    {
        var ray = new Ray(from, to, fromZ, toZ);
        Impact? first = Walls.Cast(from, to, fromZ, toZ, out Contact contact) ? new Impact(contact.At, null) : null;
        double least = first == null ? double.PositiveInfinity : ray.ShareTo(first.At);
        foreach (Entity entity in stops == null ? [] : Mirror.All<Entity>())
        {
            if (entity.Radius > 0 && ray.Enters(entity.At, (double)entity.Z + eyeHeight, entity.Radius) is { } share && share < least && stops!(entity))
                (first, least) = (new Impact(ray.At(share), entity), share);
        }
        return first;
    }

    /// <summary>Opens or closes a door of the map. Doors start closed.</summary>
    public void SetDoor(string name, bool isOpen)
    {
        if (!Walls.Doors.Contains(name)) throw new ArgumentException($"the map has no door called {name}");
        Effect effect = Mirror.Add(Op.Door);
        (effect.Name, effect.N, Mirror.Walls) = (name, isOpen ? 1 : 0, Walls.WithDoor(name, isOpen));
    }

    /// <summary>Sends an event to every player and spectator.</summary>
    public void Emit(Emitted @event) => @event.Fill(Mirror.Add(Op.EmitAll), Mirror.Kinds);

    /// <summary>Sends an event to the players who see a point.</summary>
    public void Emit(Emitted @event, Spot at)
    {
        Effect effect = Mirror.Add(Op.EmitAt);
        (effect.X, effect.Y) = (at.X, at.Y);
        @event.Fill(effect, Mirror.Kinds);
    }

    /// <summary>Stops a timer, if it has not fired.</summary>
    public void Cancel(uint timer) => Mirror.Add(Op.Cancel).Other = timer;

    /// <summary>Finishes the match. The rules then hear of nothing but Stopped.</summary>
    /// <param name="result">It reaches the players and Ended.</param>
    /// <param name="places">For a rated match: each slot's place, from slot 1 on. 1 is best, and equal places tie.</param>
    public void End(byte[]? result = null, IReadOnlyList<uint>? places = null)
    {
        Effect effect = Mirror.Add(Op.End);
        effect.Data.Set(result);
        (effect.Name, Mirror.Ledger.HasEnded) = (places == null ? "" : Codec.Write(places), true);
    }

    private protected uint SetTimer(TimeSpan time, string name, object? data)
    {
        Effect effect = AddJson(Op.Timer, name, data);
        effect.N = checked((int)Math.Max(1, Math.Ceiling((decimal)time.Ticks * TickRate / TimeSpan.TicksPerSecond)));
        return effect.Other = Mirror.Ledger.NextTimer++;
    }

    private protected Effect AddJson(Op op, string name, object? data)
    {
        byte[] json = Codec.WriteBytes(data);
        Effect effect = Mirror.Add(op);
        effect.Name = name;
        effect.Data.Set(json);
        return effect;
    }
}
