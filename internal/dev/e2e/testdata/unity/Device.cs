using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using UnityEngine;

/// <summary>What the tour runs on.</summary>
static class Device
{
#if UNITY_WEBGL && !UNITY_EDITOR
    public const bool HasUdp = false;

    // These are in page.c.
    [DllImport("__Internal")] static extern void ForbidThreads();
    [DllImport("__Internal")] static extern void HearPage(int milliseconds);
    [DllImport("__Internal")] static extern void TellPage(string what);

    public static void Begin()
    {
        ForbidThreads();
        if (Environment.GetEnvironmentVariable("STRAY") != null) System.Threading.Tasks.Task.Delay(1).Wait();
    }

    public static void BetweenFrames() => HearPage(10);

    public static void SetPaused(bool paused) => TellPage(paused ? "hide" : "show");

    public static void ChangeNetwork() => TellPage("online");

    public static void End() { }
#else
    public const bool HasUdp = true;

    public static void Begin() { }

    public static void BetweenFrames() => Thread.Sleep(10);

    public static void SetPaused(bool paused) => Engine.Pause(paused);

    public static void ChangeNetwork() => Application.internetReachability = NetworkReachability.ReachableViaCarrierDataNetwork;

    public static void End()
    {
#if UNITY_EDITOR
        // Unity finds a linker's processors by their interface.
        Type type = typeof(Douki.Client).Assembly.GetTypes().Single(typeof(UnityEditor.Build.IUnityLinkerProcessor).IsAssignableFrom);
        string file = ((UnityEditor.Build.IUnityLinkerProcessor)Activator.CreateInstance(type)).GenerateAdditionalLinkXmlFile(null, null);
        Assert.True(Path.IsPathRooted(file) && File.ReadAllText(file).Contains("<linker>"), "the build is given link.xml");
#endif
    }
#endif
}
