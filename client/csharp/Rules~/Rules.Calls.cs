using System.ComponentModel;
using System.Reflection;
using System.Runtime.CompilerServices;
using Douki.Declared;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>Any game's rules, as a worker holds them.</summary>
public abstract class Rules
{
    private protected Rules(byte[] schema)
    {
        Schema = schema;
        Methods = new Methods(this);
    }

    internal byte[] Schema { get; }

    internal Kinds Kinds { get; } = new();

    internal Methods Methods { get; }

    /// <summary>Makes a lockstep game in its first state, for a match whose preset names a <c>referee</c>.</summary>
    public virtual IReferee Referee(string name, Douki.Wire.Start start, string label) => throw new NotSupportedException();

    /// <summary>Rules that have none leave the presets' referees to other workers.</summary>
    internal bool HasReferee => new Func<string, Douki.Wire.Start, string, IReferee>(Referee).Method.DeclaringType != typeof(Rules);

    internal abstract IEnumerable<Hook> Hooks { get; }

    internal abstract RunningMatch NewMatch(Setup setup);

    /// <summary>Runs one call, and fills in all of its answer but the effects.</summary>
    internal abstract void Run(RunningMatch match, Call call, Answer answer);

    /// <summary>Answers one of the server's requests, in JSON.</summary>
    internal abstract Task<string> Respond(Request request, Nakama nk);
}

public abstract partial class Rules<THero, TState>
{
    private readonly Dictionary<string, Func<Match, Player<THero>, Douki.Wire.Bytes, Message?>> commands = [];
    private readonly HashSet<Hook> hooks = [Hook.Timer, Hook.Worked];

    /// <summary>For generated code, which passes its descriptor in base64.</summary>
    protected Rules(string schema) : base(Convert.FromBase64String(schema))
    {
        Kinds.Add(new Kind(0, 0, typeof(THero), () => new Player<THero>()));
        foreach (MethodInfo method in GetType().GetMethods())
        {
            bool isOverride = method.DeclaringType != typeof(Rules<THero, TState>) && method.GetBaseDefinition().DeclaringType == typeof(Rules<THero, TState>);
            // To reflection, an override that returns a narrower type is a new method.
            isOverride |= method.IsDefined(typeof(PreserveBaseOverridesAttribute)) && typeof(Rules<THero, TState>).GetMethod(method.Name)?.DeclaringType == typeof(Rules<THero, TState>);
            if (isOverride) hooks.Add(Enum.Parse<Hook>(method.Name));
        }
    }

    internal override IEnumerable<Hook> Hooks => hooks.Order();

    /// <summary>For generated code.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    protected void DeclareKind<T>(uint number, int radius) where T : Message, new() => Kinds.Add(new Kind(number, radius, typeof(T), () => new Entity<T>()));

    /// <summary>For generated code.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    protected void DeclareEvent<T>(string name) where T : Message => Kinds.AddEvent(typeof(T), name);

    /// <summary>For generated code.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    protected void DeclareCommand<TRequest, TReply>(string name, Func<Match, Player<THero>, TRequest, TReply> run) where TRequest : Message, new() where TReply : Message
    {
        hooks.Add(Hook.Command);
        commands[name] = (m, player, request) => run(m, player, Codec.Decode<TRequest>(request.ToArray()));
    }

    // A call may be for what an earlier version of the rules had.
    private static NotSupportedException Lacks(string name) => new($"these rules lack {name}");

    internal override RunningMatch NewMatch(Setup setup) => new Match(this, setup);

    internal override void Run(RunningMatch match, Call call, Answer answer)
    {
        var m = (Match)match;
        Entity? entity = m.Mirror.Named(call.Entity), other = m.Mirror.Named(call.Other);
        bool isUnknown = (call.Entity != 0 && entity == null) || (call.Other != 0 && other == null);
        bool isTooLate = (entity?.IsGone == true || other?.IsGone == true) && call.Hook is
            Hook.Arrived or Hook.Unreachable or Hook.EnteredArea or Hook.Touched or Hook.AllowShot or Hook.AllowEvent or Hook.AllowState;
        if (isUnknown || isTooLate) return;

        var player = (entity as Player<THero>)!;
        switch (call.Hook)
        {
            case Hook.Start: Start(m); break;
            case Hook.Tick: Tick(m); break;
            case Hook.Joined: Joined(m, player); break;
            case Hook.Left: Left(m, player); break;
            case Hook.Sight: Sight(m, player, other!, call.Sees); break;
            case Hook.Hit: Hit(m, entity!, other!); break;
            case Hook.Arrived: Arrived(m, entity!); break;
            case Hook.Unreachable: Unreachable(m, entity!); break;
            case Hook.EnteredArea: EnteredArea(m, entity!, m.Map.WithId(call.Area)); break;
            case Hook.LeftArea: LeftArea(m, entity!, m.Map.WithId(call.Area)); break;
            case Hook.Touched when entity!.Slot == 0 && other!.Slot != 0: Touched(m, other, entity); break;
            case Hook.Touched: Touched(m, entity!, other!); break;
            case Hook.AllowFire: answer.Allows = AllowFire(m, new Shot(m.Mirror, call, entity, other)); break;
            case Hook.AllowShot: answer.Allows = AllowShot(m, new Shot(m.Mirror, call, entity, other)); break;
            case Hook.AllowEvent: answer.Allows = AllowEvent(m, player, call.Data.ToArray()); break;
            case Hook.AllowState: answer.Allows = AllowState(m, player, Codec.Decode<THero>(call.Data.ToArray())); break;
            case Hook.Command when call.Name == "": answer.Reply.Set(Command(m, player, call.Data.ToArray())); break;
            case Hook.Command: (commands.GetValueOrDefault(call.Name) ?? throw Lacks(call.Name))(m, player, call.Data)?.Encode(answer.Reply); break;
            case Hook.Posted: answer.Reply.Set(Posted(m, call.Data.ToArray())); break;
            case Hook.Mailed: Mailed(m, player, Codec.Read<Mail>(call.Data).Data ?? []); break;
            case Hook.Charged: Charged(m, player, Codec.Read<Payment>(call.Data)); break;
            case Hook.Refused: Refused(m, player, Codec.Read<Payment>(call.Data)); break;
            case Hook.Returned: Returned(m, player, Codec.Read<Return>(call.Data)); break;
            case Hook.Expired: Expired(m); break;
            case Hook.Stopped: Stopped(m, Codec.Read<Stop>(call.Data)); break;
            case Hook.Timer: Methods.RunTimer(m, call); break;
            case Hook.Worked: Methods.RunThen(m, call); break;
        }
    }

    internal override async Task<string> Respond(Request request, Nakama nk)
    {
        switch (request.Name)
        {
            case "admit":
                return Codec.Write(await Admit(nk, Codec.Read<Arrival<THero>>(request.Json)));
            case "work":
                return await Methods.RunWork(nk, request.Json);
            case "migrate":
                return Codec.Write(Migrate(Codec.Read<Stored>(request.Json)));
            case "ended":
                await Ended(nk, Codec.Read<Ending>(request.Json));
                return "null";
            default:
                throw new NotSupportedException($"this worker does not know the request {request.Name}");
        }
    }
}
