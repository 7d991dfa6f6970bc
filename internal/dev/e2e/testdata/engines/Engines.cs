// Stand-ins for the few parts of Godot that its sample uses, and a program that plays that sample against Unity's.
using System;
using Douki;
using UnityEngine;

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
    public static class Input { public static bool IsActionJustPressed(string action) => GUILayout.Pressed; }
    public static class Time { public static ulong GetTicksUsec() => (ulong)Engine.Clock.Elapsed.Ticks / 10; }

    public static class GD
    {
        public static void Print(string message) => Console.Error.WriteLine(message);
        public static void PushError(string message) => Debug.LogError(message);
    }
}

static class Samples
{
    static void Main(string[] args)
    {
        Engine.Begin();
        var thing = new GameObject("Counter");
        thing.AddComponent<DoukiClient>().Addresses = args;
        thing.AddComponent<CounterBehaviour>();
        var godot = new CounterLabel { Address = args[0] };
        godot._Ready();
        // Both players press until the total moves, and then wait for a second in which it stands still.
        string total = "Total 0";
        var changedAt = TimeSpan.Zero;
        while ((GUILayout.Pressed = total == "Total 0") || Engine.Clock.Elapsed - changedAt < TimeSpan.FromSeconds(1) || total != godot.Text)
        {
            if (Engine.Clock.Elapsed > TimeSpan.FromSeconds(30)) Debug.LogError("Unity shows " + total + ", and Godot " + godot.Text);
            Engine.Frame();
            godot._Process(0.05);
            if (total != GUILayout.Shown) changedAt = Engine.Clock.Elapsed;
            total = GUILayout.Shown;
            System.Threading.Thread.Sleep(50);
        }
        Engine.Quit();
        godot._ExitTree();
        Console.WriteLine(total + "\n" + godot.Text);
    }
}
