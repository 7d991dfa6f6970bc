#if UNITY_WEBGL && !UNITY_EDITOR
using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Douki.WebGL
{
    /// <summary>The browser's WebSocket.</summary>
    internal sealed class BrowserSocket : ISocket
    {
        int id;

        public async Task Open(string url, string token, Action<byte[], int, int> received, Action<Exception> closed, CancellationToken cancel)
        {
            var opened = Timing.Promise<bool>();
            id = Browser.NewJob((kind, data, count) =>
            {
                if (kind == Browser.Message) received(data, 0, count);
                else if (kind == Browser.Ready) opened.TrySetResult(true);
                else
                {
                    var why = new IOException(Browser.Text(data, count));
                    if (!opened.TrySetException(why)) closed(why);
                }
            });
            // A browser lets a WebSocket set no header.
            Browser.DoukiOpen(id, token == null ? url : url + "&token=" + Uri.EscapeDataString(token));
            using (cancel.Register(() => { Dispose(); opened.TrySetCanceled(); })) await opened.Task;
        }

        public void Send(byte[] data, int offset, int count) => Browser.DoukiSend(id, data, offset, count);

        public void Dispose() => Browser.Stop(id);
    }
}
#endif
