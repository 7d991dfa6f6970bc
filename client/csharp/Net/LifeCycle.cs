using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>What the game has said of itself, and the work that must hear of it.</summary>
    internal sealed class LifeCycle
    {
        readonly Timing timing;
        readonly List<Match> matches = new List<Match>();
        readonly List<CancellationTokenSource> attempts = new List<CancellationTokenSource>();
        volatile bool paused;

        public LifeCycle(Timing timing) { this.timing = timing; }

        /// <summary>Is raised within SetPaused, since no continuation may run until the game is back.</summary>
        public event Action Pausing;

        public bool Paused => paused;

        public void Add(Match match)
        {
            lock (matches)
            {
                matches.Add(match);
                if (paused) match.SetPaused(true);
            }
        }

        public void Remove(Match match)
        {
            lock (matches) matches.Remove(match);
        }

        public void SetPaused(bool value)
        {
            lock (matches)
            {
                if (paused == value) return;
                paused = value;
                foreach (var match in matches) match.SetPaused(value);
            }
            if (value) Pausing?.Invoke();
            else Wake();
        }

        public void NetworkChanged()
        {
            Wake();
            lock (matches)
                foreach (var match in matches) match.ReplaceConnection();
        }

        /// <summary>
        /// Runs work, and cuts it short to run it again whenever the game resumes or has a new network.
        /// What it was waiting for then belongs to the old one. The work is told whether it is being run again.
        /// </summary>
        public async Task<T> Persist<T>(CancellationToken cancel, Func<CancellationToken, bool, Task<T>> work)
        {
            for (bool again = false; ; again = true)
            {
                var attempt = new CancellationTokenSource();
                lock (attempts) attempts.Add(attempt);
                try
                {
                    using (cancel.Register(attempt.Cancel)) return await work(attempt.Token, again);
                }
                catch (Exception)
                {
                    if (!attempt.IsCancellationRequested || cancel.IsCancellationRequested) throw;
                }
                finally
                {
                    lock (attempts) attempts.Remove(attempt);
                }
            }
        }

        /// <summary>Runs work that is cancelled when its time reaches a limit, and then throws what timedOut gives.</summary>
        public Task<T> Within<T>(TimeSpan limit, CancellationToken cancel, Func<CancellationToken, TimeTrying, Task<T>> work, Func<DoukiException> timedOut)
        {
            var trying = new TimeTrying();
            return Timing.Until(finished => Count(trying, limit, finished), cancel, limited => work(limited, trying), timedOut);
        }

        async Task Count(TimeTrying trying, TimeSpan limit, CancellationToken finished)
        {
            var step = Timing.Min(TimeSpan.FromSeconds(1), new TimeSpan(limit.Ticks / 10 + TimeSpan.TicksPerMillisecond));
            while (trying.Spent < limit && !finished.IsCancellationRequested)
            {
                var began = timing.Elapsed;
                await timing.Sleep(step, finished);
                if (!paused) trying.Add(Timing.Min(timing.Elapsed - began, step + step));
            }
        }

        /// <summary>Cuts short all that Persist runs.</summary>
        public void Wake()
        {
            Platform.DropIdleConnections();
            CancellationTokenSource[] running;
            lock (attempts) running = attempts.ToArray();
            foreach (var attempt in running) attempt.Cancel();
        }
    }

    /// <summary>The time spent trying. It is added up in short steps, so that one in which the device slept counts for little.</summary>
    internal sealed class TimeTrying
    {
        long ticks;

        public TimeSpan Spent => new TimeSpan(Interlocked.Read(ref ticks));

        public void Add(TimeSpan step) => Interlocked.Add(ref ticks, step.Ticks);

        public void Renew() => Interlocked.Exchange(ref ticks, 0);
    }
}
