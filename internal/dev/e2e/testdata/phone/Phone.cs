using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text;
using System.Threading;
using Douki;
using Douki.Wire;

/// <summary>main.go, in C#.</summary>
sealed class Phone : IGame
{
    public void Step(Turn turn) { }

    public void Save(Bytes state) => state.Set(new byte[1]);

    public void Load(Bytes state) { }

    static void Main(string[] words)
    {
        var client = Client.Authenticate(new Server(words[0] + ":" + words[1]), words[2]).Result;
        var match = (words[4] == "rejoin" ? client.Rejoin() : client.Join(new MatchRef(words[4]))).Result;
        var runner = match.Welcome.Entity == 0 ? new Runner(match, start => new Phone()) : null;
        var orders = new ConcurrentQueue<string>();
        new Thread(() =>
        {
            for (string line = Console.ReadLine(); line != null; line = Console.ReadLine()) orders.Enqueue(line);
            Environment.Exit(0);
        }).Start();

        var clock = Stopwatch.StartNew();
        bool rests = false, paused = false;
        for (int frame = 0; ; frame++, Thread.Sleep(20))
        {
            string order;
            if (orders.TryDequeue(out order))
            {
                rests = order == "rest";
                if (order == "network") client.NetworkChanged();
                client.SetPaused(paused = order == "pause");
                Console.WriteLine("did " + order);
            }
            if (paused) continue;
            if (runner != null) runner.Update(clock.Elapsed).ForEach(Report);
            else for (object e = match.Poll(); e != null; e = match.Poll()) Report(e);
            if (!rests && frame % 10 == 0) Act(match, runner, words[3] + "." + frame / 10);
        }
    }

    static async void Act(Match match, Runner runner, string word)
    {
        byte[] data = Encoding.UTF8.GetBytes(word);
        var message = new ClientEvent();
        message.Data.Set(data);
        runner?.Queue(data);
        if (runner != null || match.Send(message)) Console.WriteLine("sent " + word);
        if (runner != null) return;
        Console.WriteLine("given " + word);
        try
        {
            await match.Command(data);
            Console.WriteLine("ran " + word);
        }
        catch (DoukiException)
        {
            Console.WriteLine("failed " + word);
        }
    }

    static void Report(object e)
    {
        if (e is Status status) Console.WriteLine("status " + status.State.ToString().ToLowerInvariant());
        if (e is Lost lost) Console.WriteLine("lost " + Encoding.UTF8.GetString(((ClientEvent)lost.Message).Data.ToArray()));
        if (e is Undone undone) Console.WriteLine("undone " + undone.Count);
        if (e is Dropped dropped)
            foreach (byte[] op in dropped.Ops) Console.WriteLine("lost " + Encoding.UTF8.GetString(op));
    }
}
