using System.Diagnostics;

namespace Douki.Rules;

/// <summary>
/// Runs hooks one at a time, and ends the process over one that has run for a second, unless a debugger is attached.
/// .NET has no safe way to stop a thread: on Linux, ControlledExecution may crash, or work only once.
/// </summary>
internal sealed class Watchdog : IDisposable
{
    // Looks are counted, and not time, so that a process that was itself paused blames no hook.
    private const int LooksToStuck = 10;
    private static readonly TimeSpan LookInterval = TimeSpan.FromMilliseconds(100);

    private readonly object turn = new(), gate = new();
    private Action? lastWords; // Null between hooks.
    private bool isDisposed;
    private int looks;

    // The pool may be starved by the very hook that it would have to stop.
    public Watchdog() => new Thread(Watch) { IsBackground = true, Name = "Douki watchdog" }.Start();

    /// <summary>If the hook is stuck, another thread calls onStuck, and this never returns.</summary>
    public void Run(Action hook, Action onStuck)
    {
        lock (turn)
        {
            lock (gate) (lastWords, looks) = (onStuck, 0);
            try
            {
                hook();
            }
            finally
            {
                lock (gate) lastWords = null;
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
                if (lastWords == null || Debugger.IsAttached || ++looks <= LooksToStuck) continue;
                lastWords();
                Thread.Sleep(LookInterval); // A match that hears first of the loss gives the call to another worker.
                Environment.Exit(1);
            }
        }
    }
}
