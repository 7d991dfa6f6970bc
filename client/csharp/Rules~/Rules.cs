using Douki.Declared;

namespace Douki.Rules;

/// <summary>
/// A game's rules. Extend the GameRules that <c>douki generate</c> writes, and override the hooks that the game needs.
/// One object serves every match, so all state belongs in game.proto. A hook that throws has changed nothing.
/// </summary>
/// <typeparam name="THero">The state of kind 0.</typeparam>
/// <typeparam name="TState">The match's own state.</typeparam>
public abstract partial class Rules<THero, TState> : Rules where THero : Message, new() where TState : Message, new()
{
    /// <summary>Runs once in a match's life, and not again at a resume or a reload.</summary>
    public virtual void Start(Match m) { }

    /// <summary>Runs before each step of the world.</summary>
    public virtual void Tick(Match m) { }

    /// <summary>A player has come, or come back.</summary>
    public virtual void Joined(Match m, Player<THero> player) { }

    /// <summary>A player has gone. Their seat says whether they have quit.</summary>
    public virtual void Left(Match m, Player<THero> player) { }

    /// <summary>An entity has entered or left a player's sight.</summary>
    public virtual void Sight(Match m, Player<THero> viewer, Entity other, bool sees) { }

    /// <summary>A claim of a hit has been confirmed.</summary>
    public virtual void Hit(Match m, Entity attacker, Entity victim) { }

    /// <summary>A GoTo has reached its goal, or a Chase has caught up.</summary>
    public virtual void Arrived(Match m, Entity walker) { }

    /// <summary>A GoTo has found no way, or a Chase has lost its target.</summary>
    public virtual void Unreachable(Match m, Entity walker) { }

    /// <summary>An entity has entered one of the map's areas.</summary>
    public virtual void EnteredArea(Match m, Entity entity, MapObject area) { }

    /// <summary>An entity has left one.</summary>
    public virtual void LeftArea(Match m, Entity entity, MapObject area) { }

    /// <summary>Two bodies have begun to touch. A player comes first, and otherwise the lower id.</summary>
    public virtual void Touched(Match m, Entity a, Entity b) { }

    /// <summary>Hears of every shot, misses included, so as to count bullets. False refuses it.</summary>
    public virtual bool AllowFire(Match m, Shot shot) => true;

    /// <summary>Vetoes a hit that has passed the match's own checks.</summary>
    public virtual bool AllowShot(Match m, Shot shot) => true;

    /// <summary>Vetoes a player's event.</summary>
    public virtual bool AllowEvent(Match m, Player<THero> sender, byte[] data) => true;

    /// <summary>Vetoes what a player writes to their own fields.</summary>
    public virtual bool AllowState(Match m, Player<THero> owner, THero proposed) => true;

    /// <summary>Answers a command in plain bytes. One of game.proto goes to the method of its own name.</summary>
    public virtual byte[] Command(Match m, Player<THero> player, byte[] data) => throw Lacks(nameof(Command));

    /// <summary>Answers a message from server code.</summary>
    public virtual byte[] Posted(Match m, byte[] data) => [];

    /// <summary>Takes a character's mail while its player is here. For the zone's own mail, the player is null.</summary>
    public virtual void Mailed(Match m, Player<THero>? to, byte[] data) => throw Lacks(nameof(Mailed));

    /// <summary>Takes the answer to a Charge, in whichever zone the player next is. Unless it has a Refusal, the money has gone.</summary>
    public virtual void Charged(Match m, Player<THero> player, Payment charge) => throw Lacks(nameof(Charged));

    /// <summary>Nakama has refused a Pay. The player is null if the user has no account, or the zone keeps no characters.</summary>
    public virtual void Refused(Match m, Player<THero>? player, Payment payment) { }

    /// <summary>Follows Joined, for a character whose journey has failed.</summary>
    public virtual void Returned(Match m, Player<THero> player, Return from) { }

    /// <summary>The zone has slept for its expire_sec. Stopped follows, and the zone is deleted.</summary>
    public virtual void Expired(Match m) { }

    /// <summary>The match has stopped on this server. What the hook changes is ignored.</summary>
    public virtual void Stopped(Match m, Stop stop) { }

    /// <summary>Decides who comes in, and where. Throw a <see cref="Refusal"/> to turn them away.</summary>
    public virtual Task<Admission> Admit(Nakama nk, Arrival<THero> arrival) => Task.FromResult(new Admission());

    /// <summary>Gives today's message for a state that was stored under a lower (douki.version).</summary>
    public virtual Message Migrate(Stored old) => throw Lacks(nameof(Migrate));

    /// <summary>Is told of a match that has ended for good, at least once. After an exception it is told again.</summary>
    public virtual Task Ended(Nakama nk, Ending ending) => Task.CompletedTask;
}
