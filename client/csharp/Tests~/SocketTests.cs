using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki;

/// <summary>The platform's WebSocket, against a server that answers the handshake and is then deaf.</summary>
public static class SocketTests
{
    const string Upgraded = "101 Switching Protocols";

    [DllImport("libc")] static extern int getsockname(int fd, byte[] address, ref int length);
    [DllImport("libc")] static extern int getsockopt(int fd, int level, int name, out int value, ref int length);

    public static void NaglesAlgorithmIsOff()
    {
        const int Tcp = 6, NoDelay = 1;
        With(Upgraded, (socket, opening, peer) =>
        {
            opening.Wait();
            int port = ((IPEndPoint)peer.RemoteEndPoint).Port, value = 0;
            int fd = Enumerable.Range(3, 1000).Single(one =>
            {
                var address = new byte[28];
                int length = address.Length, size = 4;
                return getsockname(one, address, ref length) == 0 && (address[2] << 8 | address[3]) == port && getsockopt(one, Tcp, NoDelay, out value, ref size) == 0;
            });
            Assert.True(value != 0, "TCP_NODELAY is set on descriptor " + fd);
        });
    }

    public static void DisposeDoesNotWaitForADeadLink()
    {
        // Waiting would take 200 ms every time, so the quickest counts.
        long quickest = long.MaxValue;
        for (int i = 0; i < 5 && quickest >= 100; i++)
        {
            With(Upgraded, (socket, opening, peer) =>
            {
                opening.Wait();
                socket.Send(new byte[] { 7 }, 0, 1);
                var clock = Stopwatch.StartNew();
                socket.Dispose();
                quickest = Math.Min(quickest, clock.ElapsedMilliseconds);
                var frame = new byte[7];
                Assert.True(peer.Receive(frame) == 7 && (frame[6] ^ frame[2]) == 7, "the last message still goes out");
            });
        }
        Assert.True(quickest < 100, "Dispose took " + quickest + " ms");
    }

    public static void ARefusedHandshakeNamesItsStatus() =>
        With("502 Bad Gateway", (socket, opening, peer) => Assert.True(Assert.Throws<AggregateException>(opening.Wait).InnerException.Message.Contains("502")));

    static void With(string status, Action<ISocket, Task, Socket> test)
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        using (ISocket socket = Platform.NewSocket())
        using (var sha = SHA1.Create())
        {
            Task opening = socket.Open("ws://" + listener.LocalEndpoint + "/ws?a=b", "token", (data, offset, count) => { }, why => { }, CancellationToken.None);
            using (Socket peer = listener.AcceptSocket())
            {
                listener.Stop();
                var request = new StreamReader(new NetworkStream(peer));
                string key = "";
                for (string line; (line = request.ReadLine()) != "";)
                    if (line.StartsWith("Sec-WebSocket-Key: ")) key = line.Split(' ')[1];
                string accept = Convert.ToBase64String(sha.ComputeHash(Encoding.ASCII.GetBytes(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
                peer.Send(Encoding.ASCII.GetBytes($"HTTP/1.1 {status}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"));
                test(socket, opening, peer);
            }
        }
    }
}
