using System;
using System.Collections.Generic;
using System.Linq;
using Douki;
using Douki.Wire;

/// <summary>A runner in slot 1 against a small lockstep server of 20 turns a second, over a seeded link and in simulated time.</summary>
public sealed class RunnerRig : ISession
{
    const int TurnMs = 50, LateTurns = 2;

    public readonly Runner Runner;
    public readonly Tally Game, Truth;
    public readonly List<object> Events = new List<object>();
    public readonly List<Turn> Log = new List<Turn>();
    public readonly List<IMessage> Heard = new List<IMessage>();
    public readonly Dictionary<uint, byte[]> States = new Dictionary<uint, byte[]>();
    public int Now, OneWayMs = 20, JitterMs, FrameMs = 16;
    public bool LosesInputs, OpponentActs, Online = true;
    public Action OnFrame;

    readonly bool strict;
    readonly Random random = new Random(1);
    readonly Queue<KeyValuePair<int, object>> up = new Queue<KeyValuePair<int, object>>(), down = new Queue<KeyValuePair<int, object>>();
    readonly Dictionary<uint, Input> inputs = new Dictionary<uint, Input>();
    readonly Turn lent = new Turn();
    uint delivered;
    bool ended;

    public RunnerRig(RunnerOptions options = null, bool strict = false, int snapshotTurns = 0, int padding = 0, uint slot = 1)
    {
        this.strict = strict;
        Game = new Tally(padding);
        Truth = new Tally(padding);
        Welcome = new Welcome { Slot = slot, Label = LabelOf(strict, snapshotTurns) };
        Runner = new Runner(this, start => Game, options);
        Tell(new Start());
    }

    public Welcome Welcome { get; }

    public IEnumerable<int> AppliedOps => Log.SelectMany(t => t.Inputs).Where(i => i.Slot == 1).SelectMany(i => i.Ops).Select(op => BitConverter.ToInt32(op.Array, 0));

    public static string LabelOf(bool strict = false, int snapshotTurns = 0) =>
        "{\"douki\":1,\"tick_rate\":20,\"lockstep\":{\"mode\":\"" + (strict ? "strict" : "optimistic") +
        "\",\"lead_turns\":12,\"late_turns\":" + LateTurns + ",\"snapshot_turns\":" + snapshotTurns + "}}";

    public object Poll()
    {
        lent.Clear(); // As in a match, a turn lasts until the next call.
        if (down.Count == 0 || down.Peek().Key > Now) return null;
        object next = down.Dequeue().Value;
        if (!(next is Turn)) return next;
        lent.CopyFrom((Turn)next);
        delivered = lent.Number;
        return lent;
    }

    public bool Send(IMessage message)
    {
        if (!Online) return false;
        var raw = new Bytes();
        message.Encode(raw);
        var copy = (IMessage)Activator.CreateInstance(message.GetType());
        Assert.True(copy.Decode(raw.Array, 0, raw.Length));
        Carry(up, copy);
        return true;
    }

    public void Tell(object next)
    {
        ended |= next is End;
        if (Online) Carry(down, next);
    }

    /// <summary>Loses all that is on its way, and comes back later.</summary>
    public void Outage(int ms)
    {
        up.Clear();
        down.Clear();
        Tell(new Status { State = ConnectionState.Reconnecting });
        Online = false;
        Run(ms);
        Online = true;
        Welcome.Turn = (uint)Log.Count;
        Tell(new Status { State = ConnectionState.Connected });
        foreach (var turn in Log.Skip((int)delivered)) Tell(turn);
    }

    public void Run(int ms)
    {
        for (int end = Now + ms; Now < end; Now++)
        {
            while (up.Count > 0 && up.Peek().Key <= Now) Hear((IMessage)up.Dequeue().Value);
            if (Now % TurnMs == 0 && !ended) Seal();
            if (Now % FrameMs != 0) continue;
            OnFrame?.Invoke();
            Events.AddRange(Runner.Update(TimeSpan.FromMilliseconds(Now)));
        }
    }

    void Carry(Queue<KeyValuePair<int, object>> line, object message) =>
        line.Enqueue(new KeyValuePair<int, object>(Now + OneWayMs + random.Next(JitterMs + 1), message));

    void Hear(IMessage message)
    {
        Heard.Add(message);
        if (message is Ping ping) Tell(new Pong { Id = ping.Id, Turn = (uint)Log.Count });
        if (message is Input input && !LosesInputs && !inputs.ContainsKey(input.Turn)) Take(input);
        if (message is Douki.Wire.Checksum checksum) Check(checksum);
        if (!(message is Resync)) return;
        Tell(new GameSnapshot());
        foreach (var turn in Log) Tell(turn);
    }

    void Take(Input input)
    {
        if (input.Turn + (input.Exact || strict ? 0 : LateTurns) > Log.Count) (inputs[input.Turn] = new Input()).CopyFrom(input);
        else Tell(new Refusal { Code = "too_late", OpCode = 1, Turn = input.Turn });
    }

    void Check(Douki.Wire.Checksum reported)
    {
        var sum = new Douki.Checksum();
        sum.Add(States[reported.Turn]);
        if (sum.Sum == reported.Value) return;
        var desync = new Desync { Turn = reported.Turn, Slots = { 1 } };
        desync.Checksums.Add().Value = sum.Sum;
        desync.Checksums.Add().CopyFrom(new SlotChecksum { Slot = 1, Value = reported.Value });
        Tell(desync);
    }

    void Seal()
    {
        var turn = new Turn { Number = (uint)Log.Count + 1 };
        if (strict && !inputs.ContainsKey(turn.Number)) return;
        var own = new SlotInput { Slot = 1 };
        foreach (var input in inputs.Values.Where(input => input.Turn <= turn.Number).OrderBy(input => input.Turn))
        {
            foreach (var op in input.Ops) own.Ops.Add().CopyFrom(op);
            input.Ops.Clear();
        }
        if (own.Ops.Count > 0) turn.Inputs.Add().CopyFrom(own);
        if (OpponentActs)
        {
            var other = turn.Inputs.Add();
            other.Slot = 2;
            other.Ops.Add().Append((byte)(turn.Number / 10));
        }
        Truth.Step(turn);
        var state = new Bytes();
        Truth.Save(state);
        States[turn.Number] = state.ToArray();
        Log.Add(turn);
        Tell(turn);
    }
}
