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
        TimeSpan nextLook;
        bool paused, hidden = false;

        public Client Client { private get; set; }

        public void SetPaused(bool value)
        {
            paused = value;
            Client?.SetPaused(paused || hidden);
        }

        public void Update(TimeSpan now)
        {
            if (now < nextLook) return;
            nextLook = now + LookInterval;
            NetworkReachability was = network;
            network = Application.internetReachability;
            if (network != was && network != NetworkReachability.NotReachable) Client?.NetworkChanged();
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        readonly int watch;

        public DeviceWatcher() { WebGL.Browser.DoukiWatchPage(watch = WebGL.Browser.NewJob(PageChanged)); }

        public void Dispose() => WebGL.Browser.Stop(watch);

        void PageChanged(int kind, byte[] data, int count)
        {
            if (kind == WebGL.Browser.NewNetwork) Client?.NetworkChanged();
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
