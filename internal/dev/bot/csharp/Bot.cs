using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Douki;
using Douki.Wire;

/// <summary>Plays on the client's default options, and reports as internal/dev/bot does.</summary>
sealed class Bot
{
    const int OpIntervalMs = 250, PauseFromMs = 200, TurnsForTheLastOp = 40;

    public readonly Match Match;
    public string Lost = "";

    readonly Runner runner;
    readonly List<int> applied = new List<int>();
    readonly List<uint> checksums = new List<uint>();
    readonly List<string> pauses = new List<string>();
    IGame game;
    bool corrupted; // So a repair may play turns again, or skip to a snapshot.
    long turnAt, nextOp, lastTurn = long.MaxValue;
    int dropped, desyncs, reconnects, repairs, udpTurns;
    uint lastUdpTurn;

    public Bot(Match match)
    {
        Match = match;
        runner = new Runner(match, start => game = Begin(match.Welcome.Label, start), new RunnerOptions { Confirmed = Confirmed });
    }

    public bool Done => Lost != "" || checksums.Count >= lastTurn;

    static long UnixMs => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();

    static IGame Begin(string label, Start start) =>
        label.Contains("skirmish") ? new Skirmish(start) : label.Contains("moba_example") ? new Moba.Game() : (IGame)new Toy(start);

    public void Corrupt()
    {
        (game as Toy)?.Corrupt();
        (game as Skirmish)?.Corrupt();
        if (game is Moba.Game moba) moba.LastId++;
        corrupted = true;
    }

    /// <summary>Plays a frame. A calm bot sends no more ops, and is done once they have all had their turn.</summary>
    public void Update(TimeSpan time, bool calm)
    {
        if (calm) lastTurn = Math.Min(lastTurn, checksums.Count + runner.Progress.Behind + TurnsForTheLastOp);
        else if (UnixMs >= nextOp && checksums.Count > 0)
        {
            runner.Queue(Encoding.ASCII.GetBytes(applied.Count.ToString()));
            if (game is Skirmish skirmish) runner.Queue(skirmish.Order(applied.Count));
            if (game is Moba.Game) runner.Queue(Moba.Game.BotOp(Match.Welcome.Slot, applied.Count));
            applied.Add(0);
            nextOp = UnixMs + OpIntervalMs;
        }
        foreach (object happened in runner.Update(time))
        {
            var status = happened as Status;
            dropped += (happened as Dropped)?.Ops.Count ?? 0;
            if (happened is Desync) desyncs++;
            if ((happened as Repair)?.Outcome == RepairOutcome.Repaired) repairs++;
            if (status?.State == ConnectionState.Connected) reconnects++;
            if (status?.State == ConnectionState.Closed) Lost = status.Error?.Message ?? "it ended";
        }
    }

    /// <summary>The report, in JSON.</summary>
    public string Report() =>
        $"{{\"key\": {Quote(Match.Welcome.Key)}, \"lost\": {Quote(Lost)}, \"applied\": {Join(applied)}, \"dropped\": {dropped}, " +
        $"\"checksums\": {Join(checksums)}, \"desyncs\": {desyncs}, \"pauses\": {Join(pauses)}, \"reconnects\": {reconnects}, " +
        $"\"repairs\": {repairs}, \"udp_turns\": {udpTurns}, \"last_udp_turn\": {lastUdpTurn}}}";

    public static string Join<T>(IEnumerable<T> items) => "[" + string.Join(",", items) + "]";

    static string Quote(string text) => "\"" + string.Concat(text.Select(c => "\\u" + ((int)c).ToString("x4"))) + "\"";

    void Confirmed(Turn turn, Bytes state)
    {
        if (corrupted && turn.Number <= checksums.Count)
        {
            checksums[(int)turn.Number - 1] = Toy.Sum(state);
            return;
        }
        while (corrupted && checksums.Count + 1 < turn.Number) checksums.Add(0);
        checksums.Add(Toy.Sum(state));
        long now = UnixMs;
        if (turnAt > 0 && now - turnAt > PauseFromMs) pauses.Add($"{{\"from\": {turnAt}, \"ms\": {now - turnAt}}}");
        turnAt = now;
        if (Match.OnUdp)
        {
            udpTurns++;
            lastUdpTurn = turn.Number;
        }
        foreach (SlotInput input in turn.Inputs.Where(one => one.Slot == Match.Welcome.Slot))
            foreach (Bytes op in input.Ops)
                if (int.TryParse(Encoding.ASCII.GetString(op.Array, 0, op.Length), out int number)) applied[number]++;
    }
}
