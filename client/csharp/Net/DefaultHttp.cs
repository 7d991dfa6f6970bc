using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>Calls through the one HttpClient that all clients share.</summary>
    internal sealed class DefaultHttp : IHttp
    {
        static volatile HttpClient shared;

        static DefaultHttp() { DropIdleConnections(); }

        /// <summary>An HttpClient has no other way to forget them. The last one is left to finish its calls.</summary>
        public static void DropIdleConnections() => shared = new HttpClient { MaxResponseContentBufferSize = Nodes.MaxMessageBytes };

        public async Task<HttpReply> Send(string url, string authorization, string body, CancellationToken cancel)
        {
            using (var request = new HttpRequestMessage(body == null ? HttpMethod.Get : HttpMethod.Post, url))
            {
                request.Headers.TryAddWithoutValidation("Authorization", authorization);
                request.Headers.ExpectContinue = false;
                if (body != null) request.Content = new StringContent(body, Encoding.UTF8, "application/json");
                using (var response = await shared.SendAsync(request, cancel).ConfigureAwait(false))
                {
                    var reply = await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
                    return new HttpReply { Status = (int)response.StatusCode, Body = Encoding.UTF8.GetString(reply) };
                }
            }
        }
    }
}
