using System;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>Opens a WebSocket that has Nagle's algorithm off, which would hold an input back until the last was acknowledged.</summary>
    internal static class Handshake
    {
        const int MaxReplyBytes = 16 << 10;

        /// <summary>The ClientWebSocket of .NET turns it off, and knows proxies. Mono's and Unity's do neither, so there we dial.</summary>
        public static Task<WebSocket> Open(Uri url, string token, CancellationToken cancel) =>
            Environment.Version.Major >= 5 ? ByPlatform(url, token, cancel) : Task.Run(() => ByHand(url, token, cancel));

        static async Task<WebSocket> ByPlatform(Uri url, string token, CancellationToken cancel)
        {
            var socket = new ClientWebSocket(); // It disposes of itself if it fails.
            if (token != null) socket.Options.SetRequestHeader("Authorization", "Bearer " + token);
            await socket.ConnectAsync(url, cancel).ConfigureAwait(false);
            return socket;
        }

        static async Task<WebSocket> ByHand(Uri url, string token, CancellationToken cancel)
        {
            System.IO.Stream stream = new NetworkStream(await Connect(url, cancel), ownsSocket: true);
            try
            {
                using (cancel.Register(stream.Dispose))
                {
                    if (url.Scheme == "wss")
                    {
                        var secure = new SslStream(stream);
                        stream = secure;
                        await secure.AuthenticateAsClientAsync(url.IdnHost);
                    }
                    await Upgrade(stream, url, token);
                }
                return WebSocket.CreateFromStream(stream, false, null, WebSocket.DefaultKeepAliveInterval);
            }
            catch (Exception)
            {
                stream.Dispose();
                throw;
            }
        }

        static async Task<Socket> Connect(Uri url, CancellationToken cancel)
        {
            Exception failure = new SocketException((int)SocketError.HostNotFound);
            foreach (IPAddress address in await Dns.GetHostAddressesAsync(url.IdnHost))
            {
                Socket socket = null;
                try
                {
                    socket = new Socket(address.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                    using (cancel.Register(socket.Dispose)) await socket.ConnectAsync(address, url.Port);
                    return socket;
                }
                catch (Exception e)
                {
                    socket?.Dispose();
                    cancel.ThrowIfCancellationRequested();
                    failure = e;
                }
            }
            throw failure;
        }

        static async Task Upgrade(System.IO.Stream stream, Uri url, string token)
        {
            string host = url.HostNameType == UriHostNameType.Dns ? url.IdnHost : url.Host;
            byte[] request = Encoding.ASCII.GetBytes(
                "GET " + url.PathAndQuery + " HTTP/1.1\r\nHost: " + host + (url.IsDefaultPort ? "" : ":" + url.Port) + "\r\n"
                + (token == null ? "" : "Authorization: Bearer " + token + "\r\n")
                + "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                + "Sec-WebSocket-Key: " + Convert.ToBase64String(Guid.NewGuid().ToByteArray()) + "\r\n\r\n");
            await stream.WriteAsync(request, 0, request.Length);
            // It is read byte by byte, since the first message may follow at once.
            var reply = new byte[MaxReplyBytes];
            int length = 0;
            while (length < 4 || reply[length - 1] != '\n' || reply[length - 3] != '\n')
                if (length == reply.Length || await stream.ReadAsync(reply, length++, 1) == 0) throw new IOException("the server did not answer the WebSocket's handshake");
            string status = Encoding.ASCII.GetString(reply, 0, length).Split('\r')[0];
            if (!status.StartsWith("HTTP/1.1 101", StringComparison.Ordinal)) throw new IOException("the server refused the WebSocket: " + status);
        }
    }
}
