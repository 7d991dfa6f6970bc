#if UNITY_5_3_OR_NEWER
using System;
using UnityEngine;

namespace Douki
{
    /// <summary>Tells a client when the app or its page is out of sight, and when it has a new network.</summary>
    internal sealed class DeviceWatcher : IDisposable
    {
        /// <summary>Unity has no event for a new network, and on Android each look is a call into Java.</summary>
        static readonly TimeSpan LookInterval = TimeSpan.FromMilliseconds(100);

        NetworkReachability network = Application.internetReachability;
        Client client;
        TimeSpan nextLook;
        bool paused, hidden = false;

        /// <summary>The app may be out of sight already.</summary>
        public void Serve(Client served)
        {
            client = served;
            SetPaused(paused);
        }

        public void SetPaused(bool value)
        {
            paused = value;
            client?.SetPaused(paused || hidden);
        }

        public void Update(TimeSpan now)
        {
            if (now < nextLook) return;
            nextLook = now + LookInterval;
            NetworkReachability was = network;
            network = Application.internetReachability;
            if (network != was && network != NetworkReachability.NotReachable) client?.NetworkChanged();
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        readonly int watch;

        public DeviceWatcher() { WebGL.Browser.DoukiWatchPage(watch = WebGL.Browser.NewJob(PageChanged)); }

        public void Dispose() => WebGL.Browser.Stop(watch);

        void PageChanged(int kind, byte[] data, int count)
        {
            if (kind == WebGL.Browser.NewNetwork) client?.NetworkChanged();
            else
            {
                hidden = kind == WebGL.Browser.Hidden;
                SetPaused(paused);
            }
        }
#else
        public void Dispose() { }
#endif
    }
}
#endif
