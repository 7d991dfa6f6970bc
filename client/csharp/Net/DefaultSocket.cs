using System;
using System.IO;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>The platform's WebSocket. A thread of its own does the writing, so that Send neither waits nor allocates.</summary>
    internal sealed class DefaultSocket : ISocket
    {
        /// <summary>How long closing waits for what is queued, and then for the server.</summary>
        const int GoodbyeMs = 200;
        /// <summary>With more than this unsent, the link counts as dead.</summary>
        const int MaxQueuedBytes = 1 << 20;

        readonly FrameQueue outbox = new FrameQueue(MaxQueuedBytes);
        readonly object gate = new object();
        WebSocket socket;
        Thread writer;
        Task reading;
        bool disposed;

        public async Task Open(string url, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel)
        {
            WebSocket opened = await Handshake.Open(new Uri(url), token, cancel).ConfigureAwait(false);
            lock (gate)
            {
                if (disposed)
                {
                    opened.Dispose();
                    throw new ObjectDisposedException("socket");
                }
                socket = opened;
                writer = new Thread(KeepWriting) { Name = "Douki socket", IsBackground = true };
                writer.Start();
                reading = Task.Run(() => KeepReading(received, closed));
            }
        }

        public void Send(byte[] data, int offset, int count)
        {
            if (!outbox.Add(0, data, offset, count)) socket.Abort();
            lock (gate) Monitor.Pulse(gate);
        }

        public void Dispose()
        {
            lock (gate)
            {
                if (disposed) return;
                disposed = true;
                Monitor.Pulse(gate);
            }
            if (socket != null) Platform.Close(Close);
        }

        void Close()
        {
            // Closing with unread bytes resets the connection, which can cost the server a last message such as Quit.
            if (writer.Join(GoodbyeMs)) reading.Wait(GoodbyeMs);
            socket.Abort();
            socket.Dispose();
        }

        async Task KeepReading(Action<byte[], int, int> received, Action<Exception> closed)
        {
            Exception why = null;
            try
            {
                for (var message = new Bytes(); ;)
                {
                    message.Reserve(4096);
                    var room = new ArraySegment<byte>(message.Array, message.Length, message.Array.Length - message.Length);
                    var part = await socket.ReceiveAsync(room, CancellationToken.None).ConfigureAwait(false);
                    if (part.MessageType == WebSocketMessageType.Close) break;
                    message.Length += part.Count;
                    if (message.Length > Nodes.MaxMessageBytes) throw new IOException("a message of over " + Nodes.MaxMessageBytes + " bytes");
                    if (!part.EndOfMessage) continue;
                    received(message.Array, 0, message.Length);
                    message.Clear();
                }
            }
            catch (Exception failure)
            {
                why = failure;
            }
            closed(why);
        }

        void KeepWriting()
        {
            try
            {
                ArraySegment<byte> message;
                while (Next(out message)) socket.SendAsync(message, WebSocketMessageType.Binary, true, CancellationToken.None).Wait();
                socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", CancellationToken.None).Wait();
            }
            catch (Exception)
            {
                // The reader finds the failure itself, after the server's last words.
            }
        }

        bool Next(out ArraySegment<byte> message)
        {
            lock (gate)
            {
                int op;
                while (!outbox.Take(out op, out message))
                {
                    if (disposed) return false;
                    Monitor.Wait(gate);
                }
                return true;
            }
        }
    }
}
