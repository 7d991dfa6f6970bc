using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>Ways for a scenario to wait.</summary>
static class Seat
{
    public static T Done<T>(this Task<T> task) => task.GetAwaiter().GetResult();

    public static DoukiException Fails<T>(this Task<T> task) => Assert.Throws<DoukiException>(() => task.Done());

    public static string Text(this Bytes bytes) => Encoding.UTF8.GetString(bytes.ToArray());

    public static void Set(this Bytes bytes, string text) => bytes.Set(Encoding.UTF8.GetBytes(text));

    public static void Until(string what, Func<bool> holds)
    {
        for (var clock = Stopwatch.StartNew(); !holds(); Thread.Sleep(5))
            Assert.True(clock.Elapsed.TotalSeconds < 30, "in time, " + what);
    }

    /// <summary>Skips events until one of a type comes that passes a test.</summary>
    public static T Next<T>(this Match match, Func<T, bool> wanted = null) where T : class
    {
        T found = null;
        Until("a " + typeof(T).Name + " comes", () =>
        {
            for (object e = match.Poll(); e != null; e = match.Poll())
            {
                if ((found = e as T) != null && (wanted == null || wanted(found))) return true;
                if (e is Fault) throw ((Fault)e).Error;
            }
            if (match.State == ConnectionState.Closed) throw new Exception("no " + typeof(T).Name + " came before the match closed", match.Error);
            return false;
        });
        return found;
    }

    /// <summary>Updates the matches until something holds.</summary>
    public static void Play(string what, Func<bool> holds, params Match[] matches) => Until(what, () =>
    {
        foreach (var match in matches) match.Update();
        return holds();
    });

    /// <summary>A list that follows the states which a match reports, and checks that its turns come in order.</summary>
    public static List<ConnectionState> Watch(this Match match)
    {
        var states = new List<ConnectionState>();
        uint last = 0;
        match.StatusChanged += status => states.Add(status.State);
        match.ReceivedTurn += turn => Assert.Equal(++last, turn.Number, "the turn");
        match.Faulted += fault => { throw fault.Error; };
        return states;
    }
}
