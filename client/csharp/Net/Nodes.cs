using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>Servers that share one database. It keeps to one for as long as that answers. Any thread may call it.</summary>
    internal sealed class Nodes
    {
        /// <summary>A longer reply or socket message is an error.</summary>
        public const int MaxMessageBytes = 32 << 20;
        const int MaxHomes = 64;
        static readonly TimeSpan CallTimeout = TimeSpan.FromSeconds(15), HandshakeTimeout = TimeSpan.FromSeconds(5);

        /// <summary>Where the server said that a match runs, and whether that is another node than the one which said so.</summary>
        struct Home
        {
            public string MatchId, Address;
            public bool Elsewhere;
        }

        readonly IHttp http;
        readonly Func<ISocket> newSocket;
        readonly List<Home> homes = new List<Home>();
        volatile int current;

        public Nodes(Server server)
        {
            if (server.Addresses == null || server.Addresses.Count == 0) throw new ArgumentException("no server address: give one such as \"http://127.0.0.1:7350\"");
            foreach (string address in server.Addresses)
                if (Clean(address) == null) throw new ArgumentException("\"" + address + "\" is not an address: write it as \"http://host:port\" or \"https://host\"");
            Addresses = server.Addresses.Select(Clean).ToList();
            http = server.Http ?? Platform.NewHttp();
            newSocket = server.NewSocket ?? Platform.NewSocket;
            Timing = new Timing(server);
        }

        public List<string> Addresses { get; }

        public Timing Timing { get; }

        /// <summary>The authorization for the server key or the HTTP key.</summary>
        public static string Basic(string key) => "Basic " + Convert.ToBase64String(Encoding.UTF8.GetBytes(key + ":"));

        public static string RpcPath(string id) => "/v2/rpc/" + Uri.EscapeDataString(id) + "?unwrap";

        /// <summary>An http or https URL with no closing slash, or null. A bare host:port means http.</summary>
        static string Clean(string address)
        {
            string text = (address ?? "").Trim();
            Uri url;
            if (!Uri.TryCreate(text.Contains("://") ? text : "http://" + text, UriKind.Absolute, out url)) return null;
            return url.Scheme == "http" || url.Scheme == "https" ? url.Scheme + "://" + url.Authority + url.AbsolutePath.TrimEnd('/') : null;
        }

        /// <summary>Gives each node at most one attempt, until one succeeds or its failure is final.</summary>
        public async Task<T> Try<T>(Func<string, Task<T>> attempt, Func<DoukiException, Failure> judge)
        {
            DoukiException best = null;
            bool anySilent = false;
            for (int i = 0, first = current; i < Addresses.Count; i++)
            {
                int node = (first + i) % Addresses.Count;
                try
                {
                    var result = await attempt(Addresses[node]);
                    current = node;
                    return result;
                }
                catch (DoukiException e)
                {
                    anySilent |= judge(e) == Failure.Silent;
                    if (best == null || judge(e) > judge(best))
                    {
                        best = e;
                        current = node;
                    }
                    if (judge(e) == Failure.Final) throw;
                }
            }
            if (anySilent && judge(best) == Failure.NotHere) best.Cause = Cause.Unheard;
            throw best;
        }

        public void NoteHome(string matchId, string address, bool elsewhere)
        {
            if (Clean(address) == null) return;
            lock (homes)
            {
                homes.RemoveAll(old => old.MatchId == matchId);
                if (homes.Count == MaxHomes) homes.RemoveAt(0);
                homes.Add(new Home { MatchId = matchId, Address = Clean(address), Elsewhere = elsewhere });
            }
        }

        /// <summary>
        /// Try for a match's socket. One that runs elsewhere is tried at its own address first. Any other is tried there only
        /// if the usual addresses lead to a node that lacks it, as a load balancer may.
        /// </summary>
        public async Task<T> TryHome<T>(string matchId, Func<string, Task<T>> attempt) where T : class
        {
            Home home;
            lock (homes) home = homes.Find(known => known.MatchId == matchId);
            T result = null;
            if (home.Elsewhere) result = await OrNull(attempt(home.Address));
            if (result != null) return result;
            DoukiException failure;
            try
            {
                return await Try(attempt, Judge.Socket);
            }
            catch (DoukiException e)
            {
                failure = e;
            }
            if (Judge.Socket(failure) != Failure.NotHere || home.Address == null) throw failure;
            if (home.Elsewhere) failure.Cause = Cause.Unheard;
            else if (!Addresses.Contains(home.Address)) result = await OrNull(attempt(home.Address));
            if (result == null) throw failure;
            return result;
        }

        static async Task<T> OrNull<T>(Task<T> attempt) where T : class
        {
            try
            {
                return await attempt;
            }
            catch (DoukiException e)
            {
                if (Judge.Socket(e) == Failure.Final) throw;
                return null;
            }
        }

        /// <summary>Makes a request, on as many nodes as its judge allows.</summary>
        public async Task<string> Call(string authorization, string path, string body, Func<DoukiException, Failure> judge, CancellationToken cancel)
        {
            try
            {
                return await Try(address => CallAt(address, authorization, path, body, cancel), judge);
            }
            catch (DoukiException e)
            {
                // This call may have run there, but the next need not try.
                if (Judge.Repeatable(e) == Failure.Silent && judge(e) == Failure.Final) current = (current + 1) % Addresses.Count;
                throw;
            }
        }

        /// <summary>Makes a request on one node. With no body it is a GET.</summary>
        public async Task<string> CallAt(string address, string authorization, string path, string body, CancellationToken cancel)
        {
            HttpReply reply;
            try
            {
                reply = await Timing.Within(CallTimeout, cancel, limited => http.Send(address + path, authorization, body, limited));
            }
            catch (Exception e)
            {
                cancel.ThrowIfCancellationRequested();
                throw Unanswered(address, e);
            }
            if (reply.Status != 200) throw Refusal(reply.Status, (reply.Body ?? "").Trim());
            return reply.Body ?? "";
        }

        public static string SocketUrl(string address, string path) => "ws" + address.Substring("http".Length) + path;

        /// <summary>Opens any WebSocket, by the same means as Nakama's.</summary>
        public async Task<ISocket> Open(string url, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel)
        {
            var socket = newSocket();
            try
            {
                return await Timing.Within(HandshakeTimeout, cancel, async limited =>
                {
                    await socket.Open(url, token, received, closed, limited);
                    return socket;
                });
            }
            catch (Exception)
            {
                socket.Dispose();
                throw;
            }
        }

        /// <summary>Opens a socket to one node.</summary>
        public async Task<ISocket> Dial(string address, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel)
        {
            DoukiException failure;
            try
            {
                return await Open(SocketUrl(address, "/ws?format=protobuf"), token, received, closed, cancel);
            }
            catch (Exception e)
            {
                cancel.ThrowIfCancellationRequested();
                failure = Unanswered(address, e);
                if (e is DoukiException || failure.Cause == Cause.Unsent) throw failure;
            }
            // A WebSocket does not say why it was refused. The same request over HTTP shows whether it was for the token.
            try
            {
                await Timing.Within(HandshakeTimeout, cancel, limited => CallAt(address, "Bearer " + token, "/ws", null, limited));
            }
            catch (DoukiException e)
            {
                if (e.HttpStatus == 401) throw;
            }
            throw failure;
        }

        static DoukiException Unanswered(string address, Exception cause)
        {
            var error = DoukiException.Disconnected(address + ": " + cause.GetBaseException().Message, cause);
            for (var e = cause; e != null; e = e.InnerException)
            {
                var web = (e as WebException)?.Status;
                var socket = (e as SocketException)?.SocketErrorCode;
                if (web == WebExceptionStatus.ConnectFailure || web == WebExceptionStatus.NameResolutionFailure
                    || socket == SocketError.ConnectionRefused || socket == SocketError.HostNotFound) error.Cause = Cause.Unsent;
            }
            return error;
        }

        static DoukiException Refusal(int status, string body)
        {
            string message = "";
            int code = 0;
            try
            {
                var json = Json.Parse(body);
                message = json["message"].AsString();
                code = json["code"].AsInt32();
            }
            catch (FormatException)
            {
                // It is not Nakama's.
            }
            if (message == "" || code < 1 || code > Judge.Unauthenticated)
            {
                message = body.Substring(0, Math.Min(body.Length, 200));
                code = status == 401 && body == "Missing or invalid token" ? Judge.Unauthenticated : 0; // Nakama refuses a socket in plain text.
            }
            return new DoukiException("http", message + " (HTTP " + status + ")") { HttpStatus = status, GrpcCode = code };
        }
    }
}
