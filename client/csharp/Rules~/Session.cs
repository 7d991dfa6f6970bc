using System.Collections.Concurrent;
using System.Text.Json.Nodes;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>The worker's side of one connection, by WebSocket or by pipe. docs/workers.md gives the rules.</summary>
internal sealed class Session : IDisposable
{
    // After an error in a tick, OnError hears of no other for this long. The same one would come on every tick.
    private const int QuietMs = 10_000;

    private readonly Rules rules;
    private readonly Action<FromWorker> send;
    private readonly Dictionary<uint, RunningMatch> matches = [];
    private readonly ConcurrentDictionary<uint, TaskCompletionSource<string>> asked = [];
    private readonly ConcurrentDictionary<Task, bool> responding = [];
    private readonly ToWorker received = new();
    private readonly FromWorker results = new();
    private Action? giveUp;
    private uint lastRequest;
    private long quietUntil;
    private volatile bool isClosed;

    /// <param name="rules">They run on the thread that calls Receive.</param>
    /// <param name="send">Any thread may call it.</param>
    public Session(Rules rules, Action<FromWorker> send)
    {
        (this.rules, this.send) = (rules, send);
        Nakama = new Nakama(async (method, args) => Codec.Read<JsonArray?>(await Ask("nakama", new { method, args })) ?? []);
    }

    public Nakama Nakama { get; set; }

    public Watchdog? Watchdog { get; init; }

    public Action<Welcome>? OnWelcome { get; init; }

    public Action<string>? OnError { get; init; }

    /// <summary>Runs for a TEST call.</summary>
    public Action<RunningMatch>? OnTest { get; set; }

    /// <summary>The match that was last set up.</summary>
    public RunningMatch? Newest { get; private set; }

    /// <summary>Finishes when all slow work that has begun has been answered.</summary>
    public Task Idle => Task.WhenAll(responding.Keys);

    public void Receive(byte[] data, int count)
    {
        Codec.Fill(received, data, count);
        if (received.Welcome.HasValue) OnWelcome?.Invoke(received.Welcome.Value);
        results.Clear();
        foreach (Exchange exchange in received.Exchanges) Play(exchange, results.Results.Add());
        if (results.Results.Count > 0) send(results);
        foreach (string notice in received.Notices) OnError?.Invoke(notice);
        foreach (Request sent in received.Requests)
        {
            var request = new Request { Id = sent.Id, Name = sent.Name, Json = sent.Json };
            Task task = Task.Run(() => Respond(request));
            responding[task] = true;
            task.ContinueWith(done => responding.TryRemove(done, out _));
        }
        foreach (Response response in received.Responses)
        {
            if (!asked.TryRemove(response.Id, out var waiting)) continue;
            if (response.Refusal != null) waiting.SetException(new Refusal(response.Refusal));
            else if (response.Error != null) waiting.SetException(new InvalidOperationException(response.Error));
            else waiting.SetResult(response.Json);
        }
        foreach (uint match in received.Forget) matches.Remove(match);
    }

    public Task<string> Ask(string name, object body)
    {
        var message = new FromWorker();
        Request request = message.Requests.Add();
        (request.Id, request.Name, request.Json) = (Interlocked.Increment(ref lastRequest), name, Codec.Write(body));
        var waiting = asked[request.Id] = new(TaskCreationOptions.RunContinuationsAsynchronously);
        if (isClosed) Dispose();
        else send(message);
        return waiting.Task;
    }

    /// <summary>Fails what waits for the server.</summary>
    public void Dispose()
    {
        isClosed = true;
        foreach (uint id in asked.Keys)
        {
            if (asked.TryRemove(id, out var waiting)) waiting.SetException(new IOException("the connection to the server is lost"));
        }
    }

    private void Play(Exchange exchange, Result result)
    {
        result.Match = exchange.Match;
        if (exchange.Setup.HasValue) matches[exchange.Match] = Newest = rules.NewMatch(exchange.Setup.Value);
        if (!matches.TryGetValue(exchange.Match, out RunningMatch? match))
        {
            result.Dropped = true;
            return;
        }
        match.Mirror.Apply(exchange);
        foreach (Call call in exchange.Calls)
        {
            Answer answer = result.Answers.Add();
            if (match.Mirror.Ledger.HasEnded && call.Hook != Hook.Stopped) continue;
            Run(match, call, answer);
            if (!match.Mirror.WantsViews) continue;
            result.Answers.RemoveAt(result.Answers.Count - 1);
            result.WantsViews = result.Dropped = matches.Remove(exchange.Match);
            return;
        }
    }

    private void Run(RunningMatch match, Call call, Answer answer)
    {
        Action run = () => match.Mirror.Atomically(answer, () =>
        {
            if (call.Hook == Hook.Test) OnTest?.Invoke(match);
            else rules.Run(match, call, answer);
        });
        try
        {
            if (Watchdog == null) run();
            else Watchdog.Run(run, giveUp ??= GiveUp);
        }
        catch (Refusal refusal)
        {
            answer.Refusal = refusal.Message;
        }
        catch (Exception e)
        {
            answer.Clear();
            answer.Error = e.ToString();
            if (match.Mirror.WantsViews || (call.Hook == Hook.Tick && Environment.TickCount64 < quietUntil)) return;
            if (call.Hook == Hook.Tick) quietUntil = Environment.TickCount64 + QuietMs;
            OnError?.Invoke($"{NameOf(call)} failed in match {match.Key}: {answer.Error}");
        }
    }

    private static string NameOf(Call call) => call.Name == "" ? call.Hook.ToString() : call.Name;

    /// <summary>Sends the results so far, with a failure in place of the last answer, to which the stuck hook may still write.</summary>
    private void GiveUp()
    {
        var message = new FromWorker();
        int last = results.Results.Count - 1;
        for (int i = 0; i < last; i++) message.Results.Add().CopyFrom(results.Results[i]);
        Result begun = results.Results[last], result = message.Results.Add();
        int done = begun.Answers.Count - 1;
        for (int i = 0; i < done; i++) result.Answers.Add().CopyFrom(begun.Answers[i]);
        Answer answer = result.Answers.Add();
        (result.Match, result.Dropped, answer.Stuck) = (begun.Match, true, true);
        answer.Error = $"{NameOf(received.Exchanges[last].Calls[done])} ran for a second, so the worker exits";
        send(message);
        OnError?.Invoke(answer.Error);
    }

    private async Task Respond(Request request)
    {
        var message = new FromWorker();
        Response response = message.Responses.Add();
        response.Id = request.Id;
        try
        {
            response.Json = await rules.Respond(request, Nakama);
        }
        catch (Refusal refusal)
        {
            response.Refusal = refusal.Message;
        }
        catch (Exception e)
        {
            response.Error = e.ToString();
            OnError?.Invoke($"{request.Name} failed: {response.Error}");
        }
        send(message);
    }
}
