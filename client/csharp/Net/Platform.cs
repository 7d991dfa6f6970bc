using System;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>
    /// What the client uses unless a Server replaces it. Unity's web builds have one thread and no timers or sockets, so there it is the browser's.
    /// Code that runs in them waits only through Timing, with a plain await: all else in System.Threading would need the thread pool.
    /// </summary>
    internal static class Platform
    {
#if UNITY_WEBGL && !UNITY_EDITOR
        public static bool HasThreads => false;

        public static ISocket NewSocket() => new WebGL.BrowserSocket();

        public static IHttp NewHttp() => new WebGL.BrowserHttp();

        public static void DropIdleConnections() { } // The browser does.

        public static Task Delay(TimeSpan length, CancellationToken cancel) => WebGL.Browser.Delay(length, cancel);

        public static void Close(Action close) => close();
#else
        public static bool HasThreads => true;

        public static ISocket NewSocket() => new DefaultSocket();

        public static IHttp NewHttp() => new DefaultHttp();

        /// <summary>For a new network or a return from sleep, when a call over one of them might only time out.</summary>
        public static void DropIdleConnections() => DefaultHttp.DropIdleConnections();

        public static Task Delay(TimeSpan length, CancellationToken cancel) => Task.Delay(length, cancel);

        /// <summary>Closes something that waits a short while for the server. A frame does not wait for it, but a program that is ending does.</summary>
        public static void Close(Action close) => new Thread(() =>
        {
            close();
            Thread.Sleep(PoolRestMs);
        }) { Name = "Douki closing", IsBackground = false }.Start();

        /// <summary>Mono takes up to a minute to exit if a pool thread is just going idle, as the socket's reader is.</summary>
        const int PoolRestMs = 100;
#endif
    }
}
