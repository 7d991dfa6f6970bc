using System;
using System.Collections.Generic;
using System.IO;

/// <summary>What tests check with.</summary>
public static class Assert
{
    public static void True(bool holds, string what = "the condition")
    {
        if (!holds) throw new Exception("not so: " + what);
    }

    public static void False(bool holds, string what = "the condition") => True(!holds, "the opposite of " + what);

    public static void Equal<T>(T want, T got, string what = "the value")
    {
        if (!EqualityComparer<T>.Default.Equals(want, got)) throw new Exception(what + ": got " + got + ", want " + want);
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try { action(); }
        catch (T thrown) { return thrown; }
        throw new Exception("no " + typeof(T).Name + " was thrown");
    }

    /// <summary>The bytes that a step allocates on this thread in so many runs, after as many to warm up.</summary>
    public static long Allocated(int runs, Action step)
    {
        for (int i = 0; i < runs; i++) step();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 0; i < runs; i++) step();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    /// <summary>The path of a file of the repository, which is DOUKI_ROOT or holds the working directory.</summary>
    public static string RepositoryFile(string name)
    {
        string root = Environment.GetEnvironmentVariable("DOUKI_ROOT") ?? Directory.GetCurrentDirectory();
        while (!File.Exists(Path.Combine(root, "wire/douki.proto")))
            root = Path.GetDirectoryName(root) ?? throw new Exception("set DOUKI_ROOT to the repository");
        return Path.Combine(root, name);
    }
}
