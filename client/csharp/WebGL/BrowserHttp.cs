#if UNITY_WEBGL && !UNITY_EDITOR
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Douki.WebGL
{
    /// <summary>Calls through the browser's fetch.</summary>
    internal sealed class BrowserHttp : IHttp
    {
        public async Task<HttpReply> Send(string url, string authorization, string body, CancellationToken cancel)
        {
            HttpReply reply = await Browser.Ask(id => Browser.DoukiFetch(id, url, authorization, body), cancel);
            return reply.Status != Browser.Failed ? reply : throw new IOException(reply.Body);
        }
    }
}
#endif
