#if UNITY_WEBGL && !UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Douki.WebGL
{
    /// <summary>
    /// The way to Douki.jslib. Each job in the browser has an id, under which its news comes back between frames.
    /// A job runs until it is stopped, and after that nothing is heard of it.
    /// </summary>
    internal static class Browser
    {
        /// <summary>The kinds of news, as in Douki.jslib. The answer to a request has its HTTP status in their place.</summary>
        public const int Failed = 0, Ready = 1, Message = 2, Hidden = 3, Shown = 4, NewNetwork = 5;

        /// <summary>Takes a kind of news, and bytes that last for the call.</summary>
        public delegate void Listener(int kind, byte[] data, int count);

        delegate void Callback(int id, int kind, IntPtr data, int count);

        static readonly Callback OnNews = Hear;
        static readonly Dictionary<int, Listener> Jobs = new Dictionary<int, Listener>();
        static byte[] news = new byte[4096];
        static int lastId;

        static Browser() { DoukiListen(OnNews); }

        [DllImport("__Internal")] public static extern void DoukiOpen(int id, string url);
        [DllImport("__Internal")] public static extern void DoukiSend(int id, byte[] data, int offset, int count);
        [DllImport("__Internal")] public static extern void DoukiFetch(int id, string url, string authorization, string body);
        [DllImport("__Internal")] public static extern void DoukiWatchPage(int id);
        [DllImport("__Internal")] static extern void DoukiWait(int id, int milliseconds);
        [DllImport("__Internal")] static extern void DoukiStop(int id);
        [DllImport("__Internal")] static extern void DoukiListen(Callback callback);

        /// <summary>Gives the id with which to start a job.</summary>
        public static int NewJob(Listener listener)
        {
            Jobs.Add(++lastId, listener);
            return lastId;
        }

        public static void Stop(int id)
        {
            if (Jobs.Remove(id)) DoukiStop(id);
        }

        /// <summary>Runs a job that has one piece of news, and gives its kind and its text.</summary>
        public static async Task<HttpReply> Ask(Action<int> start, CancellationToken cancel)
        {
            var answer = Timing.Promise<HttpReply>();
            int id = NewJob((kind, data, count) => answer.TrySetResult(new HttpReply { Status = kind, Body = Text(data, count) }));
            try
            {
                start(id);
                // It stops at once, since a game that is ending runs no more frames.
                using (cancel.Register(() => { Stop(id); answer.TrySetCanceled(); })) return await answer.Task;
            }
            finally
            {
                Stop(id);
            }
        }

        public static Task Delay(TimeSpan length, CancellationToken cancel) => Ask(id => DoukiWait(id, (int)Math.Ceiling(length.TotalMilliseconds)), cancel);

        public static string Text(byte[] data, int count) => System.Text.Encoding.UTF8.GetString(data, 0, count);

        [MonoPInvokeCallback(typeof(Callback))]
        static void Hear(int id, int kind, IntPtr data, int count)
        {
            Listener listener;
            if (!Jobs.TryGetValue(id, out listener)) return;
            if (news.Length < count) news = new byte[Math.Max(count, 2 * news.Length)];
            if (count > 0) Marshal.Copy(data, news, 0, count);
            listener(kind, news, count);
        }

        /// <summary>IL2CPP knows this attribute by its name alone, so the client needs no reference to Unity's.</summary>
        [AttributeUsage(AttributeTargets.Method)]
        sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type signature) { }
        }
    }
}
#endif
