using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Judges the matches whose config names its referee. Any number can serve the same nodes.
    /// It holds the server's HTTP key, so it belongs on a machine of yours, and never in a player's build.
    /// </summary>
    public sealed class RefereeWorker
    {
        // How often it asks a node that had no job for it, and how long a match with nothing to do rests.
        private static readonly TimeSpan JobPollInterval = TimeSpan.FromMilliseconds(250), Rest = TimeSpan.FromMilliseconds(10);

        private readonly Server server;
        private readonly Nodes nodes;
        private readonly string authorization, name;
        private readonly Func<Start, string, IReferee> newReferee;

        /// <summary>Makes one, which does nothing until <see cref="Run"/>.</summary>
        /// <param name="server">It lists every node, since each gives out the jobs of its own matches.</param>
        /// <param name="httpKey">Nakama's runtime.http_key.</param>
        /// <param name="name">The matches' <c>referee</c>.</param>
        /// <param name="newReferee">Makes the game in its first state, from Start and the label. Each match calls it, and plays, on a thread of its own.</param>
        /// <exception cref="ArgumentException">An address is not one.</exception>
        public RefereeWorker(Server server, string httpKey, string name, Func<Start, string, IReferee> newReferee)
        {
            this.server = server ?? throw new ArgumentNullException(nameof(server));
            this.newReferee = newReferee ?? throw new ArgumentNullException(nameof(newReferee));
            nodes = new Nodes(server);
            authorization = Nodes.Basic(httpKey);
            this.name = name;
        }

        /// <summary>The matches' <c>version</c>. The worker is given no others, so change it whenever the game's rules change. Set it before <see cref="Run"/>.</summary>
        public string Version { get; set; }

        /// <summary>How many matches it judges at once. Set it before <see cref="Run"/>.</summary>
        public int MaxMatches { get; set; } = 200;

        /// <summary>Hears of each match that it fails and each node that it loses, from any thread. It must not throw.</summary>
        public Action<Exception> OnError { get; set; }

        /// <summary>Takes jobs until it is cancelled, and then finishes with no exception. Its matches pass to other workers.</summary>
        /// <exception cref="DoukiException">A node refuses its requests, as for a wrong key.</exception>
        public async Task Run(CancellationToken cancel = default(CancellationToken))
        {
            if (MaxMatches < 1) throw new InvalidOperationException("MaxMatches must be at least 1");
            var places = new SemaphoreSlim(MaxMatches);
            var stop = new CancellationTokenSource();
            using (cancel.Register(stop.Cancel))
            {
                await Task.WhenAll(nodes.Addresses.Select(address => Task.Run(() => Serve(address, places, stop)))).ConfigureAwait(false);
            }
        }

        private async Task Serve(string address, SemaphoreSlim places, CancellationTokenSource stop)
        {
            try
            {
                await TakeJobs(address, places, stop.Token);
            }
            catch (OperationCanceledException) when (stop.IsCancellationRequested)
            {
                // It was asked to stop, or another node refused it.
            }
            finally
            {
                stop.Cancel();
            }
        }

        private async Task TakeJobs(string address, SemaphoreSlim places, CancellationToken cancel)
        {
            string request = "{\"replays\":true," + Json.Object("name", name, "version", Version).Substring(1);
            for (bool wasReachable = true; ;)
            {
                await places.WaitAsync(cancel);
                Job job = null;
                try
                {
                    job = Client.Read("asking for a job", await nodes.CallAt(address, authorization, Nodes.RpcPath("douki_referee"), request, cancel), Job.Read);
                    wasReachable = true;
                }
                catch (DoukiException e) when (Judge.Repeatable(e) != Failure.Final)
                {
                    if (wasReachable) OnError?.Invoke(e);
                    wasReachable = false;
                }
                if (job == null)
                {
                    places.Release();
                    await nodes.Timing.Sleep(JobPollInterval, cancel);
                    continue;
                }
                // It is not waited for, since a game that hangs would keep Run from ever finishing.
                new Thread(() => Do(job, address, places, cancel)) { IsBackground = true, Name = "Douki referee" }.Start();
            }
        }

        private void Do(Job job, string address, SemaphoreSlim places, CancellationToken cancel)
        {
            try
            {
                var node = new Server(address) { Key = server.Key, Http = server.Http, NewSocket = server.NewSocket, Delay = server.Delay };
                var options = new JoinOptions { Snapshot = true, NoReconnect = true, Referee = true };
                var client = Client.FromToken(node, job.Token);
                if (job.Replay != "") JudgeReplay(client, job, address, cancel);
                else using (Match match = client.Join(job.Match, options, cancel).GetAwaiter().GetResult()) Follow(match, cancel);
            }
            catch (Exception e)
            {
                if (!cancel.IsCancellationRequested) OnError?.Invoke(new InvalidOperationException($"judging match {job.Match.Key}: {e.Message}", e));
            }
            finally
            {
                places.Release();
            }
        }

        private void JudgeReplay(Client client, Job job, string address, CancellationToken cancel)
        {
            var game = JudgedGame.PlayOut(client.Recording(job.Match.Key, job.Replay, "turns", cancel).GetAwaiter().GetResult(), newReferee);
            string verdict = "{\"key\":" + Json.Quote(job.Match.Key) + ",\"places\":[" + string.Join(",", game.Places) + "],\"result\":"
                + (game.Result == null ? "null" : Json.Quote(Convert.ToBase64String(game.Result))) + "}";
            nodes.CallAt(address, authorization, Nodes.RpcPath("douki_verdict"), verdict, cancel).GetAwaiter().GetResult();
        }

        private void Follow(Match match, CancellationToken cancel)
        {
            var judging = new Judging(match, newReferee);
            while (judging.Closed == null && !cancel.IsCancellationRequested)
            {
                if (!judging.Step(Nanos.Of(Timing.Now))) Thread.Sleep(Rest);
            }
            // After a shutdown, the node that resumes the match gives the job out again.
            DoukiException error = judging.Closed?.Error;
            if (error != null && error.Cause != Cause.Shutdown) throw error;
        }

        private sealed class Job
        {
            public MatchRef Match;
            public string Token;
            /// <summary>The token of a match that has ended unjudged, or "".</summary>
            public string Replay;

            /// <summary>Gives null if the node had none.</summary>
            public static Job Read(Json json) => json["token"].AsString() == ""
                ? null
                : new Job { Match = new MatchRef(json["match_id"].AsString(), json["key"].AsString()), Token = json["token"].AsString(), Replay = json["replay"].AsString() };
        }
    }
}
