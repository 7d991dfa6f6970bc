#if UNITY_5_3_OR_NEWER
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Douki.Declared;
using Douki.Smooth;
using Douki.Wire;
using UnityEngine;

namespace Douki
{
    /// <summary>
    /// Owns a game's client and its match through every scene, updates them before other scripts, and tells them when the app
    /// pauses or changes network. When the editor reloads scripts during play, it signs in and joins again.
    /// </summary>
    [AddComponentMenu("Douki/Douki Client"), DefaultExecutionOrder(-1000), DisallowMultipleComponent]
    public sealed class DoukiClient : MonoBehaviour
    {
        const string DeviceIdKey = "douki.device_id";

        [Tooltip("The API address of each Nakama node.")]
        public string[] Addresses = { "http://127.0.0.1:7350" };
        [Tooltip("Nakama's socket.server_key.")]
        public string ServerKey = "defaultkey";

        // The editor carries private strings and bools through a reload of scripts, and never saves them in a scene.
        string deviceId = "", token = "", refreshToken = "", matchKey = "";
        bool spectator, udp;

        CancellationTokenSource lifetime;
        DeviceWatcher watcher;
        [NonSerialized] bool eventsTaken;

        /// <summary>The one that is enabled, or null. The GameObject of any later one is destroyed, as when its scene loads again.</summary>
        public static DoukiClient Instance { get; private set; }

        /// <summary>It is null until the user has signed in.</summary>
        public Client Client { get; private set; }

        /// <summary>The match that was joined last, or null.</summary>
        public Match Match { get; private set; }

        /// <summary>What <see cref="Play"/> made for this match, or null.</summary>
        public Runner Runner { get; private set; }

        /// <summary>What <see cref="Show"/> made for this match, or null.</summary>
        public WorldView World { get; private set; }

        /// <summary>Is cancelled when play stops or scripts reload. Give it to the client's calls.</summary>
        public CancellationToken Lifetime => lifetime.Token;

        /// <summary>Comes after each join, and again after a reload of scripts. Subscribe in OnEnable.</summary>
        public event Action<Match> Joined;

        /// <summary>Each event that the runner or the world gives. It is valid only during the call.</summary>
        public event Action<object> Received;

        /// <summary>What the world shows in this frame, or null.</summary>
        internal List<ShownEntity> Shown { get; private set; }

        /// <summary>Signs in by device id. With none, it uses one that it makes once and keeps in PlayerPrefs.</summary>
        public async Task<Client> SignIn(string device = null)
        {
            CancellationToken cancel = Lifetime;
            device = device ?? KeptDeviceId();
            Client client = await Client.Authenticate(NewServer(), device, cancel);
            cancel.ThrowIfCancellationRequested();
            return Own(client, device);
        }

        /// <summary>Uses a session from Nakama's own SDK. With a later one of the same user, the client and its match go on.</summary>
        public Client UseSession(string authToken, string refresh)
        {
            Client given = Client.FromToken(NewServer(), authToken, refresh);
            if (Client?.UserId != given.UserId) return Own(given, "");
            deviceId = "";
            Client.SetSession(authToken, refresh);
            return Client;
        }

        /// <summary>Leaves the last match, and enters this one. Its events wait until <see cref="Play"/>, <see cref="Show"/> or the game takes them.</summary>
        public Task<Match> Join(MatchRef where, JoinOptions options = null) => Enter(options, cancel => Client.Join(where, options, cancel));

        /// <summary>Is <see cref="Join"/> for the match that the user was playing when the app last ran. It gives null if there is none.</summary>
        public Task<Match> Rejoin(JoinOptions options = null) => Enter(options, cancel => Client.Rejoin(options, cancel));

        /// <summary>Is <see cref="Join"/> for a spectator, who has the match's key.</summary>
        public Task<Match> Watch(string key, JoinOptions options = null) => Enter(options, cancel => Client.Watch(key, options, cancel));

        /// <summary>Runs a lockstep game on the match, from the next frame on.</summary>
        public Runner Play(Func<Start, IGame> begin, RunnerOptions options = null) => Runner = new Runner(Untouched(), begin, options);

        /// <summary>Follows the match's world, from the next frame on. The schema is the one that douki generate wrote, or null for plain bytes.</summary>
        public WorldView Show(ISchema schema = null)
        {
            World = new WorldView(Entered(), schema);
            World.Received += e => Received?.Invoke(e);
            return World;
        }

        /// <summary>Disposes of the match, which keeps the seat. Match.Quit gives it up.</summary>
        public void Leave()
        {
            Match?.Dispose();
            Match = null;
            Runner = null;
            World = null;
            Shown = null;
            eventsTaken = false;
        }

        void OnEnable()
        {
            lifetime = new CancellationTokenSource();
            if (Instance != null)
            {
                gameObject.SetActive(false); // Destroy waits for the frame's end, by which the scripts beside it would have run.
                Destroy(gameObject);
                return;
            }
            Instance = this;
            if (transform.parent != null) transform.SetParent(null); // Only a root can outlive its scene.
            DontDestroyOnLoad(gameObject);
            Application.runInBackground = true;
            watcher = new DeviceWatcher();
            if (token != "") Restore();
        }

        /// <summary>Unity ends no socket or thread when play stops or scripts reload, but it calls this before both.</summary>
        void OnDisable()
        {
            lifetime.Cancel();
            if (Instance != this) return;
            Instance = null;
            if (Client != null)
            {
                token = Client.User.Tokens.Token;
                refreshToken = Client.User.Tokens.RefreshToken;
                matchKey = Match != null && Match.State != ConnectionState.Closed ? Match.Welcome.Key : "";
                spectator = Match != null && Match.Welcome.Slot == 0;
            }
            Leave();
            Client = null;
            watcher.Dispose();
        }

        void OnApplicationPause(bool paused)
        {
            if (Instance == this) watcher.SetPaused(paused);
        }

        void Update()
        {
            TimeSpan now = new TimeSpan((long)(Time.realtimeSinceStartupAsDouble * TimeSpan.TicksPerSecond));
            watcher.Update(now);
            Runner runner = Runner;
            WorldView world = World;
            if (runner == null && world == null) return;
            eventsTaken = true;
            // A handler may leave the match.
            if (runner != null)
            {
                foreach (object e in runner.Update(now))
                {
                    world?.Receive(e, now);
                    if (Runner == runner) Received?.Invoke(e);
                }
            }
            List<ShownEntity> shown = runner != null ? world?.Draw(now) : world.Update(now);
            if (World == world) Shown = shown;
        }

        async Task<Match> Enter(JoinOptions options, Func<CancellationToken, Task<Match>> join)
        {
            if (Client == null) throw new InvalidOperationException("call SignIn or UseSession before joining a match");
            CancellationToken cancel = Lifetime;
            Leave();
            Match match = await join(cancel);
            if (cancel.IsCancellationRequested) match?.Dispose();
            cancel.ThrowIfCancellationRequested();
            if (match == null) return null;
            Leave(); // Another join may have finished meanwhile.
            Match = match;
            udp = options != null && options.Udp;
            Joined?.Invoke(match);
            return match;
        }

        async void Restore()
        {
            string key = matchKey;
            try
            {
                Client client = deviceId != "" ? await SignIn(deviceId) : UseSession(token, refreshToken);
                if (key == "") return;
                var options = new JoinOptions { Udp = udp, Snapshot = true };
                await (spectator ? Watch(key, options) : Join(await client.Resume(key, Lifetime), options));
            }
            catch (DoukiException error) { Debug.LogWarning("Douki could not join the match again: " + error.Message); }
            catch (OperationCanceledException) { }
        }

        Client Own(Client client, string device)
        {
            Leave();
            deviceId = device;
            watcher.Serve(client);
            return Client = client;
        }

        Match Entered() => Match ?? throw new InvalidOperationException("there is no match yet: call Play and Show from Joined, or after Join");

        Match Untouched() => eventsTaken ? throw new InvalidOperationException("the match's first events are gone: call Play once, and no later than Show") : Entered();

        Server NewServer() => new Server(Addresses) { Key = ServerKey };

        static string KeptDeviceId()
        {
            if (!PlayerPrefs.HasKey(DeviceIdKey))
            {
                PlayerPrefs.SetString(DeviceIdKey, Guid.NewGuid().ToString());
                PlayerPrefs.Save(); // A phone's app is killed more often than it quits.
            }
            return PlayerPrefs.GetString(DeviceIdKey);
        }
    }
}
#endif
