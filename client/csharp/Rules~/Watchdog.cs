using System.Diagnostics;
using System.Runtime;

namespace Douki.Rules;

/// <summary>Runs hooks one at a time, and breaks off one that has run for a second, unless a debugger is attached.</summary>
internal sealed class Watchdog : IDisposable
{
    // Looks are counted, and not time, so that a process that was itself paused blames no hook.
    private const int LooksToStuck = 10;
    private static readonly TimeSpan LookInterval = TimeSpan.FromMilliseconds(100);

    private readonly object turn = new(), gate = new();
    private CancellationTokenSource abort = new();
    private bool isRunning, isDisposed;
    private int looks;

    // The pool may be starved by the very hook that it would have to stop.
    public Watchdog() => new Thread(Watch) { IsBackground = true, Name = "Douki watchdog" }.Start();

    /// <exception cref="Stuck">The hook was broken off.</exception>
    public void Run(Action hook)
    {
        lock (turn)
        {
            string? stack = null;
            lock (gate) (isRunning, looks) = (true, 0);
            try
            {
#pragma warning disable SYSLIB0046 // An abort can leave state half changed. The mirror is dropped, and rules have no other.
                ControlledExecution.Run(Guarded, abort.Token);
#pragma warning restore SYSLIB0046
            }
            catch (OperationCanceledException) when (abort.IsCancellationRequested)
            {
                throw new Stuck(stack);
            }
            finally
            {
                lock (gate) (isRunning, abort) = (false, abort.IsCancellationRequested ? new() : abort);
            }

            void Guarded()
            {
                try
                {
                    hook();
                }
                catch (ThreadAbortException e)
                {
                    stack = e.StackTrace;
                }
            }
        }
    }

    public void Dispose() => Volatile.Write(ref isDisposed, true);

    private void Watch()
    {
        while (!Volatile.Read(ref isDisposed))
        {
            Thread.Sleep(LookInterval);
            lock (gate)
            {
                if (isRunning && !Debugger.IsAttached && ++looks > LooksToStuck) abort.Cancel();
            }
        }
    }

    public sealed class Stuck(string? stack) : Exception
    {
        public override string ToString() => $"the hook ran for over a second, and was broken off\n{stack}";
    }
}
