using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>Where Nakama is, and how to reach it. In Unity's web builds, the default calls, sockets and delays are the browser's.</summary>
    public sealed class Server
    {
        /// <summary>Takes the API addresses of nodes that share one database, such as "http://127.0.0.1:7350".</summary>
        public Server(params string[] addresses) { Addresses = new List<string>(addresses); }

        /// <summary>The nodes. The client keeps to one for as long as it answers.</summary>
        public List<string> Addresses;
        /// <summary>Nakama's socket.server_key.</summary>
        public string Key = "defaultkey";
        /// <summary>Makes the calls. If null, HttpClient does.</summary>
        public IHttp Http;
        /// <summary>Makes each socket. If null, they are the platform's WebSockets.</summary>
        public Func<ISocket> NewSocket;
        /// <summary>Waits for a time, or until it is cancelled. If null, Task.Delay does.</summary>
        public Func<TimeSpan, CancellationToken, Task> Delay;
        /// <summary>The time, for a test whose Delay takes none.</summary>
        internal Func<TimeSpan> Clock;
    }

    /// <summary>Makes HTTP requests.</summary>
    public interface IHttp
    {
        /// <summary>
        /// Posts a JSON body, or gets if the body is null, with this Authorization header.
        /// It gives any answer, whatever its status, and throws if there is none.
        /// </summary>
        Task<HttpReply> Send(string url, string authorization, string body, CancellationToken cancel);
    }

    /// <summary>An answer to an HTTP request.</summary>
    public sealed class HttpReply
    {
        /// <summary>Such as 200.</summary>
        public int Status;
        /// <summary>The text that came with it.</summary>
        public string Body = "";
    }

    /// <summary>One WebSocket of binary messages. Dispose does not wait. It closes it, after sending what it can of what is queued.</summary>
    public interface ISocket : IDisposable
    {
        /// <summary>Connects. Both callbacks may be called from any thread, one call at a time.</summary>
        /// <param name="url">A ws or wss address that has a query.</param>
        /// <param name="token">To send as "Authorization: Bearer", or else as the query's "token". It may be null, for none.</param>
        /// <param name="received">Takes each whole message: a buffer, an offset and a count. It keeps none of it.</param>
        /// <param name="closed">Takes the reason, or null, once an open socket has closed.</param>
        /// <param name="cancel">Gives up connecting.</param>
        Task Open(string url, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel);

        /// <summary>Sends or queues a copy of a message, without waiting. Calls come one at a time.</summary>
        void Send(byte[] data, int offset, int count);
    }
}
