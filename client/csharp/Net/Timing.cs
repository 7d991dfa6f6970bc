using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Douki
{
    /// <summary>Clocks, pauses and deadlines. All waiting goes through the one function that a game can replace.</summary>
    internal sealed class Timing
    {
        static readonly Stopwatch Clock = Stopwatch.StartNew();
        static readonly Random Jitter = new Random();
        static readonly TimeSpan FirstPause = TimeSpan.FromMilliseconds(100), LongestPause = TimeSpan.FromSeconds(2);
        static readonly TimeSpan LongestDelay = TimeSpan.FromDays(24);

        readonly Func<TimeSpan, CancellationToken, Task> delay;
        readonly Func<TimeSpan> clock;

        public Timing(Server server)
        {
            delay = server.Delay ?? Platform.Delay;
            clock = server.Clock ?? (() => Now);
        }

        /// <summary>The time by the clock that Sleep keeps to.</summary>
        public TimeSpan Elapsed => clock();

        public static TimeSpan Now => Clock.Elapsed;

        public static TimeSpan Min(TimeSpan a, TimeSpan b) => a < b ? a : b;

        public Task Sleep(TimeSpan length, CancellationToken cancel) => delay(Min(length, LongestDelay), cancel);

        /// <summary>
        /// The pause after so many earlier ones: it doubles from the first to the longest. Up to half is random,
        /// so that the players of a restarted server do not all come back at once.
        /// </summary>
        public Task BackOff(int earlier, CancellationToken cancel)
        {
            long most = Math.Min(FirstPause.Ticks << Math.Min(earlier, 8), LongestPause.Ticks);
            double share;
            lock (Jitter) share = (1 + Jitter.NextDouble()) / 2;
            return Sleep(new TimeSpan((long)(most * share)), cancel);
        }

        /// <summary>Runs work that is cancelled after a time, and then fails as disconnected.</summary>
        public Task<T> Within<T>(TimeSpan limit, CancellationToken cancel, Func<CancellationToken, Task<T>> work) =>
            Until(finished => Sleep(limit, finished), cancel, work, () => DoukiException.Disconnected("no answer in " + limit.TotalSeconds + " s"));

        /// <summary>Runs work that is cancelled when a wait is over, and then throws what timedOut gives.</summary>
        public static async Task<T> Until<T>(Func<CancellationToken, Task> wait, CancellationToken cancel, Func<CancellationToken, Task<T>> work, Func<DoukiException> timedOut)
        {
            var deadline = new CancellationTokenSource();
            var finished = new CancellationTokenSource();
            using (cancel.Register(deadline.Cancel))
            {
                Expire(wait, deadline, finished.Token);
                try
                {
                    return await work(deadline.Token);
                }
                catch (Exception)
                {
                    cancel.ThrowIfCancellationRequested();
                    if (!deadline.IsCancellationRequested) throw;
                    throw timedOut();
                }
                finally
                {
                    finished.Cancel();
                }
            }
        }

        static async void Expire(Func<CancellationToken, Task> wait, CancellationTokenSource deadline, CancellationToken finished)
        {
            try
            {
                await wait(finished);
                if (!finished.IsCancellationRequested) deadline.Cancel();
            }
            catch (Exception)
            {
                // The work was first.
            }
        }

        /// <summary>A promise whose waiters never run inside the call that settles it.</summary>
        public static TaskCompletionSource<T> Promise<T>() => new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
    }
}
