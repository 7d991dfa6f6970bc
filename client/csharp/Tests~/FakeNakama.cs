using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>
/// Nodes in memory, and a frame loop on one thread, as under WebGL. Its delays take no real time.
/// It notes whether the client ever came to it from another thread.
/// </summary>
sealed class FakeNakama : SynchronizationContext, IHttp, IDisposable
{
    static readonly TimeSpan Frame = TimeSpan.FromMilliseconds(20);

    public readonly List<string> Calls = new List<string>();
    public readonly List<Link> Links = new List<Link>();
    public Func<string, HttpReply> Answer = url => Reply(404, "{\"code\":5,\"message\":\"no such match\"}");
    public Action<Link> Greet = link => link.Give(Op.Welcome, new Welcome { Key = "k", Slot = 1 });

    readonly Thread thread = Thread.CurrentThread;
    readonly Queue<Action> posted = new Queue<Action>();
    readonly List<KeyValuePair<TimeSpan, TaskCompletionSource<bool>>> timers = new List<KeyValuePair<TimeSpan, TaskCompletionSource<bool>>>();
    TimeSpan now;
    bool strayed;

    public FakeNakama(params string[] addresses)
    {
        SetSynchronizationContext(this);
        string token = "a." + Convert.ToBase64String(Encoding.UTF8.GetBytes("{\"uid\":\"ann\",\"exp\":99999999999}")) + ".c";
        var server = new Server(addresses.Length > 0 ? addresses : new[] { "one" }) { Http = this, Delay = Delay, Clock = () => now, NewSocket = () => new Link(this) };
        Client = Client.FromToken(server, token, token);
    }

    public Client Client { get; }

    public TimeSpan Now => now;

    /// <summary>Whether the client waits for nothing, and so can do nothing more.</summary>
    public bool IsIdle => posted.Count == 0 && timers.All(timer => timer.Value.Task.IsCompleted);

    public Link Last => Links[Links.Count - 1];

    public static HttpReply Reply(int status, string body) => new HttpReply { Status = status, Body = body };

    public static byte[] Encode(IMessage message)
    {
        var bytes = new Bytes();
        message.Encode(bytes);
        return bytes.ToArray();
    }

    public static byte[] Wrap(int op, byte[] data) => Envelope.Request(Envelope.MatchData, to =>
    {
        Writer.Int32(to, Envelope.NumberTag(3), op);
        Writer.Bytes(to, Envelope.Tag(4), data, 0, data.Length);
    }).ToArray();

    public Match Join(JoinOptions options = null) => Finish(Client.Join(new MatchRef("m"), options));

    public T Finish<T>(Task<T> task)
    {
        Until(() => task.IsCompleted);
        return task.GetAwaiter().GetResult();
    }

    public void Until(Func<bool> holds)
    {
        for (var end = now + TimeSpan.FromMinutes(10); !holds(); now += Frame)
        {
            Assert.True(now < end, "it happens in time");
            foreach (var timer in timers.Where(t => t.Key <= now).ToList()) timer.Value.TrySetResult(true);
            timers.RemoveAll(t => t.Value.Task.IsCompleted);
            lock (posted)
                while (posted.Count > 0) posted.Dequeue()();
        }
    }

    public void Pass(int milliseconds)
    {
        var end = now + TimeSpan.FromMilliseconds(milliseconds);
        Until(() => now >= end);
    }

    /// <summary>Plays frames until the match reports a state, and names the events on the way.</summary>
    public string EventsUntil(Match match, ConnectionState state)
    {
        var names = new List<string>();
        Until(() =>
        {
            for (object e = match.Poll(); e != null; e = match.Poll())
            {
                var status = e as Status;
                names.Add(status == null ? e.GetType().Name : status.State + (status.Error == null ? "" : ":" + status.Error.Code));
                if (status?.State == state) return true;
            }
            return false;
        });
        return string.Join(" ", names);
    }

    public override void Post(SendOrPostCallback callback, object state)
    {
        NoteThread();
        lock (posted) posted.Enqueue(() => callback(state));
    }

    public Task<HttpReply> Send(string url, string authorization, string body, CancellationToken cancel)
    {
        NoteThread();
        Calls.Add(url);
        return Task.FromResult(Answer(url));
    }

    public void Dispose()
    {
        SetSynchronizationContext(null);
        Assert.False(strayed, "the client used another thread");
    }

    void NoteThread() => strayed |= Thread.CurrentThread != thread;

    Task Delay(TimeSpan length, CancellationToken cancel)
    {
        NoteThread();
        var timer = new TaskCompletionSource<bool>();
        cancel.Register(() => timer.TrySetCanceled());
        timers.Add(new KeyValuePair<TimeSpan, TaskCompletionSource<bool>>(now + length, timer));
        return timer.Task;
    }

    public sealed class Link : ISocket
    {
        readonly FakeNakama nakama;
        public string Url, MatchId;
        public Action<byte[], int, int> Received;
        public Action<Exception> Closed;
        public bool Disposed;
        /// <summary>The op code and the hex of each message. Set it to null to keep none.</summary>
        public List<string> Sent = new List<string>();

        public Link(FakeNakama nakama) { this.nakama = nakama; }

        public Task Open(string url, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel)
        {
            nakama.NoteThread();
            Url = url;
            Received = received;
            Closed = closed;
            nakama.Links.Add(this);
            return Task.CompletedTask;
        }

        public void Send(byte[] data, int offset, int count)
        {
            if (Url.Contains("ticket"))
            {
                Sent?.Add(BitConverter.ToString(data, offset + 2, count - 2)); // Without the clock.
                return;
            }
            Envelope envelope;
            Assert.True(Envelope.Read(data, offset, count, out envelope));
            if (envelope.Kind == Envelope.MatchJoin)
            {
                MatchId = envelope.Text(1);
                nakama.Post(state => nakama.Greet(this), null);
            }
            else Sent?.Add(envelope.Number(2) + " " + BitConverter.ToString(envelope.Data(3).ToArray()));
        }

        public void Give(byte[] envelope) => Received(envelope, 0, envelope.Length);

        public void Give(int op, IMessage message) => Give(Wrap(op, Encode(message)));

        public void Refuse(int code, string reason) => Give(Envelope.Request(Envelope.Error, to =>
        {
            Writer.Int32(to, Envelope.NumberTag(1), code);
            Writer.String(to, Envelope.Tag(2), reason);
        }).ToArray());

        public void Dispose() => Disposed = true;
    }
}
