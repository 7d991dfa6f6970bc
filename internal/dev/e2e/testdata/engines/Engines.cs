// Stand-ins for the few parts of Unity and Godot that the samples use, and a main loop that plays one sample against the other.
using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Reflection;
using System.Threading;

namespace UnityEngine
{
    public class MonoBehaviour { }
    public static class Application { public static bool runInBackground; }
    public static class Time { public static double realtimeSinceStartupAsDouble => Engine.Clock.Elapsed.TotalSeconds; }

    public static class Debug
    {
        public static void Log(object message) => Console.Error.WriteLine(message);
        public static void LogError(object message) => Engine.Fail(message);
    }

    public static class GUILayout
    {
        internal static string Shown;
        public static void Label(string text) => Shown = text;
        public static bool Button(string text) => Engine.Pressed;
    }

    // These share their names with Douki's messages.
    public static class Input { }
    public class Event { }
    public class Ping { }
}

namespace Godot
{
    public class Node
    {
        public virtual void _Ready() { }
        public virtual void _Process(double delta) { }
        public virtual void _ExitTree() { }
    }

    public class Label : Node { public string Text { get; set; } }
    public sealed class ExportAttribute : Attribute { }
    public static class Input { public static bool IsActionJustPressed(string action) => Engine.Pressed; }
    public static class Time { public static ulong GetTicksUsec() => (ulong)Engine.Clock.Elapsed.Ticks / 10; }

    public static class GD
    {
        public static void Print(string message) => Console.Error.WriteLine(message);
        public static void PushError(string message) => Engine.Fail(message);
    }
}

/// <summary>As both engines do, it goes on from an await on the main thread, between frames.</summary>
sealed class Engine : SynchronizationContext
{
    public static readonly Stopwatch Clock = Stopwatch.StartNew();
    public static bool Pressed;
    readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();

    public override void Post(SendOrPostCallback callback, object state) => posted.Enqueue(() => callback(state));

    public static void Fail(object why)
    {
        Console.Error.WriteLine(why);
        Environment.Exit(1);
    }

    static void Call(object script, string method) =>
        script.GetType().GetMethod(method, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(script, null);

    static void Main(string[] args)
    {
        var engine = new Engine();
        SetSynchronizationContext(engine);
        var unity = new CounterBehaviour { Address = args[0] };
        var godot = new CounterLabel { Address = args[0] };
        Call(unity, "Start");
        godot._Ready();
        // Both players press until the total moves, and then wait for a second in which it stands still.
        string total = "Total 0";
        var changedAt = TimeSpan.Zero;
        while ((Pressed = total == "Total 0") || Clock.Elapsed - changedAt < TimeSpan.FromSeconds(1) || total != godot.Text)
        {
            if (Clock.Elapsed > TimeSpan.FromSeconds(30)) Fail("Unity shows " + total + ", and Godot " + godot.Text);
            for (Action action; engine.posted.TryDequeue(out action);) action();
            Call(unity, "Update");
            Call(unity, "OnGUI");
            godot._Process(0.05);
            if (total != UnityEngine.GUILayout.Shown) changedAt = Clock.Elapsed;
            total = UnityEngine.GUILayout.Shown;
            Thread.Sleep(50);
        }
        Call(unity, "OnDestroy");
        godot._ExitTree();
        Console.WriteLine(total + "\n" + godot.Text);
    }
}
