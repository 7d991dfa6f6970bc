using System.Net;
using System.Net.WebSockets;
using System.Runtime.InteropServices;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>
/// Runs a game's rules and its referee for every node. It holds the server's HTTP key, so it belongs on a machine of yours.
/// </summary>
public sealed class Worker
{
    private static readonly TimeSpan Retry = TimeSpan.FromMilliseconds(250), Goodbye = TimeSpan.FromSeconds(30);

    private readonly Rules rules;
    private readonly string[] nodes = Setting("DOUKI_SERVER", "http://127.0.0.1:7350").Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries);
    private readonly string key = Setting("DOUKI_HTTP_KEY", "defaulthttpkey");
    private readonly string game;
    private readonly bool onlyVersion;
    private readonly FromWorker hello;
    private readonly CancellationTokenSource stop = new();
    private readonly Watchdog watchdog = new();
    private int hasReferees;

    private Worker(Rules rules, bool onlyVersion)
    {
        (this.rules, this.onlyVersion) = (rules, onlyVersion);
        game = Setting("DOUKI_GAME", rules.GetType().Assembly.GetName().Name!);
        hello = GameFolder.Hello(rules, Directory.GetCurrentDirectory(), game);
        hello.Hello.Value.Code.Set(GameFolder.HashCode(AppContext.BaseDirectory));
    }

    /// <summary>
    /// Serves the game in the working directory until SIGTERM or Ctrl-C, and gives the program's exit code.
    /// It reads DOUKI_SERVER, DOUKI_HTTP_KEY and DOUKI_GAME. With the argument --version, it only registers the game and prints its version.
    /// </summary>
    public static async Task<int> Run(Rules rules, params string[] args)
    {
        try
        {
            if (args is not ([] or ["--version"])) throw new ArgumentException("the only argument is --version");
            await new Worker(rules, args is [_]).ServeAll();
            return 0;
        }
        catch (Exception e) when (e is ArgumentException or IOException or UriFormatException or Refusal)
        {
            Console.Error.WriteLine(e.Message);
            return 1;
        }
    }

    private static string Setting(string name, string otherwise) => Environment.GetEnvironmentVariable(name) is { Length: > 0 } value ? value : otherwise;

    private async Task ServeAll()
    {
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Stop);
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Stop);
        // The first use of JSON is slow, and no hook should wait for it.
        _ = Task.Run(() => Codec.Write(Map.Read("")));
        using (watchdog) await Task.WhenAll((onlyVersion ? nodes[..1] : nodes).Select(Serve));

        void Stop(PosixSignalContext signal)
        {
            signal.Cancel = true;
            stop.Cancel();
        }
    }

    private async Task Serve(string node)
    {
        try
        {
            for (bool isNews = true; !stop.IsCancellationRequested; await Task.Delay(Retry, stop.Token))
            {
                try
                {
                    using ClientWebSocket socket = await Connect(node);
                    isNews = true;
                    await Converse(node, socket);
                }
                catch (WebSocketException e)
                {
                    if (onlyVersion) throw new IOException($"cannot reach {node}: {e.GetBaseException().Message}");
                    if (isNews) Console.Error.WriteLine($"Waiting for {node}: {e.GetBaseException().Message}");
                    isNews = false;
                }
            }
        }
        catch (OperationCanceledException) when (stop.IsCancellationRequested)
        {
            // It was asked to stop, or another node has refused it.
        }
        finally
        {
            stop.Cancel();
        }
    }

    private async Task<ClientWebSocket> Connect(string node)
    {
        var address = new UriBuilder(node.TrimEnd('/') + "/douki/worker");
        address.Scheme = address.Scheme == Uri.UriSchemeHttps ? "wss" : "ws";
        var socket = new ClientWebSocket { Options = { CollectHttpResponseDetails = true } };
        socket.Options.SetRequestHeader("Authorization", "Bearer " + key);
        try
        {
            await socket.ConnectAsync(address.Uri, stop.Token);
            return socket;
        }
        catch (WebSocketException) when (socket.HttpStatusCode == HttpStatusCode.Unauthorized)
        {
            throw new Refusal($"{node} refuses the key; set DOUKI_HTTP_KEY to its runtime.http_key");
        }
    }

    private async Task Converse(string node, ClientWebSocket socket)
    {
        var sent = new Douki.Wire.Bytes();
        using var session = new Session(rules, Send) { Watchdog = watchdog, OnError = Console.Error.WriteLine, OnWelcome = welcome => Welcomed(node, welcome) };
        using var stopping = stop.Token.Register(() => Task.WhenAny(session.Idle, Task.Delay(Goodbye)).ContinueWith(_ => socket.Abort()));
        Send(hello);
        byte[] buffer = new byte[1 << 16];
        for (int count = 0; ;)
        {
            if (count == buffer.Length) Array.Resize(ref buffer, 2 * count);
            ValueWebSocketReceiveResult part;
            try
            {
                part = await socket.ReceiveAsync(buffer.AsMemory(count), CancellationToken.None);
            }
            catch (Exception e) when (e is WebSocketException or OperationCanceledException)
            {
                return;
            }
            if (part.MessageType == WebSocketMessageType.Close) return;
            count += part.Count;
            if (!part.EndOfMessage) continue;
            session.Receive(buffer, count);
            count = 0;
        }

        void Send(FromWorker message)
        {
            lock (sent)
            {
                sent.Clear();
                message.Encode(sent);
                try
                {
                    socket.SendAsync(new ArraySegment<byte>(sent.Array, 0, sent.Length), WebSocketMessageType.Binary, true, CancellationToken.None).GetAwaiter().GetResult();
                }
                catch (Exception e) when (e is WebSocketException or OperationCanceledException or ObjectDisposedException)
                {
                    socket.Abort(); // The reader then connects again.
                }
            }
        }
    }

    private void Welcomed(string node, Welcome welcome)
    {
        if (welcome.Error != "") throw new Refusal(welcome.Error);
        Console.WriteLine(onlyVersion ? $"{game} {welcome.Version}" : $"Serving {game} {welcome.Version} at {node}");
        if (onlyVersion) stop.Cancel();
        else if (rules.HasReferee && Interlocked.Exchange(ref hasReferees, 1) == 0)
        {
            foreach (Referee referee in welcome.Referees) _ = Judge(referee.Name, referee.Version);
        }
    }

    private async Task Judge(string name, string version)
    {
        var referee = new RefereeWorker(new Server(nodes), key, name, (start, label) => rules.Referee(name, start, label))
        {
            Version = version,
            OnError = e => Console.Error.WriteLine(e),
        };
        try
        {
            await referee.Run(stop.Token);
        }
        catch (DoukiException e)
        {
            Console.Error.WriteLine($"the referee {name} has stopped: {e.Message}");
        }
    }
}
