using Douki.Rules.Wire;

namespace Douki.Rules;

// Each of these is committed with the match's next save and happens after it, so never if the match goes back.
public abstract partial class RunningMatch
{
    /// <summary>Adds to a user's wallet, exactly once. The note goes into its ledger.</summary>
    public void Pay(string userId, Wallet amounts, string note = "") => AddJson(Op.Outbox, "pay", new { userId, amounts, note });

    /// <summary>Takes from the wallet of a player whose character is here. Charged gets the answer and the note, exactly once.</summary>
    public void Charge(string userId, Wallet amounts, string note = "") => AddJson(Op.Outbox, "charge", new { userId, amounts, note });

    /// <summary>Replaces an object in Nakama's storage with a value's JSON, exactly once. With no user, the server owns it.</summary>
    public void Write(string collection, string key, object value, string userId = "", bool isPublic = false) =>
        AddJson(Op.Outbox, "write", new { collection, key, userId, Value = Codec.Write(value), Public = isPublic });

    /// <summary>Sends one of Nakama's notifications, at least once.</summary>
    public void Notify(string userId, string subject, object? content = null, int code = 1) =>
        AddJson(Op.Outbox, "notify", new { userId, subject, Content = content == null ? "" : Codec.Write(content), code });

    /// <summary>Writes a record to one of Nakama's leaderboards, at least once.</summary>
    public void Score(string leaderboard, string userId, long score, long subscore = 0) =>
        AddJson(Op.Outbox, "score", new { leaderboard, userId, score, subscore });

    /// <summary>Has Mailed called once for a user's character, when its player is next in a zone.</summary>
    public void MailUser(string userId, byte[] data) => AddJson(Op.Outbox, "mail", new { userId, data });

    /// <summary>Has Mailed called once in a zone, when it next runs.</summary>
    public void MailZone(string zone, byte[] data) => AddJson(Op.Outbox, "mail", new { zone, data });

    /// <summary>Holds back the reply to the command that calls it, until a durable match has saved what the command did.</summary>
    public void SaveFirst() => AddJson(Op.Outbox, "save_first", null);
}

/// <summary>Amounts by currency, as in <c>new() { ["gems"] = 5 }</c>.</summary>
public sealed class Wallet : Dictionary<string, long>;

/// <summary>The answer to a Pay or a Charge. With a Refusal, the wallet has not changed.</summary>
public sealed record Payment(string UserId, Wallet Amounts, string Note = "", string? Refusal = null);

internal sealed record Mail(byte[]? Data);
