using System;
using System.IO;
using System.Linq;
using Douki;
using Douki.Declared;
using Douki.Wire;

public static class WorldStateTests
{
    static Json Read(string path) => Json.Parse(File.ReadAllText(Assert.RepositoryFile(path)));

    static Bytes FromHex(Json hex)
    {
        var bytes = new Bytes();
        for (string text = hex.AsString(); 2 * bytes.Length < text.Length;) bytes.Append(Convert.ToByte(text.Substring(2 * bytes.Length, 2), 16));
        return bytes;
    }

    public static void DeltasGiveWhatTheVectorsSay()
    {
        Json vectors = Read("internal/schema/testdata/vectors.json");
        var got = new Bytes();
        foreach (var v in vectors["deltas"].Items)
            Assert.True(Delta.Apply(FromHex(v["old"]), FromHex(v["delta"]), got) && got.SameAs(FromHex(v["new"])), v["delta"].AsString());
        foreach (var v in vectors["malformed"].Items) Assert.False(Delta.Apply(FromHex(v["old"]), FromHex(v["delta"]), got), v["name"].AsString());
    }

    public static void DamagedDeltasFitOrAreRefused()
    {
        var deltas = Read("internal/schema/testdata/vectors.json")["deltas"].Items;
        var random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 5000; i++)
        {
            Bytes damaged = FromHex(deltas[i % deltas.Count]["delta"]);
            if (damaged.Length > 0) damaged.Array[random.Next(damaged.Length)] = (byte)random.Next(256);
            if (!Delta.Apply(FromHex(deltas[i % deltas.Count]["old"]), damaged, new Bytes())) refused++;
        }
        Assert.True(refused > 0 && refused < 5000, refused + " were refused");
    }

    static string Plain(World world)
    {
        world.Entered.Sort((a, b) => a.Id.CompareTo(b.Id));
        world.Moved.Sort((a, b) => a.Id.CompareTo(b.Id));
        world.Changed.Sort((a, b) => a.Id.CompareTo(b.Id));
        world.Left.Sort();
        return BitConverter.ToString(world.Encode());
    }

    public static void ThePartsOfATickGiveWholeStates()
    {
        Json vectors = Read("wire/testdata/declared.json");
        var view = new KnownWorld();
        var world = new World();
        view.Restart(vectors["own"].AsUInt32());
        foreach (var tick in vectors["ticks"].Items)
        {
            foreach (byte[] part in tick["protobuf"].Items.Select(item => item.AsBytes())) Assert.True(world.Decode(part, 0, part.Length) && view.Apply(world));
            Assert.Equal(Plain(new World().Read(tick["world"])), Plain(world), "tick " + world.Tick);
        }
    }

    public static void ACommandIsSentUntilItIsAnsweredAndMayThenBeUndoneOnce()
    {
        var commands = new OpenCommands();
        DateTime now = DateTime.UtcNow;
        string sent = "";
        Action<IMessage> write = message => sent += ((Command)message).Seq + "/" + ((Command)message).Answered + " ";
        var reply = commands.Add(new Command());
        foreach (int ms in new[] { 0, 999, 1000 }) commands.Send(write, now.AddMilliseconds(ms));
        commands.Take(new Reply { Seq = 1 }, now);
        commands.Complete();
        Assert.Equal(0, reply.Result.Length);
        Assert.Equal("1 0", commands.Welcomed(new Welcome { LastCommand = 0 }, now) + " " + commands.Welcomed(new Welcome { LastCommand = 0 }, now));
        commands.Add(new Command());
        commands.Send(write, now);
        Assert.Equal("1/0 1/0 2/1 ", sent);
    }

    public static void OpenCommandsAreToldWhetherTheyCanHaveRun()
    {
        DateTime now = DateTime.UtcNow;
        Func<Action<OpenCommands>, string> outcomes = interrupt =>
        {
            var commands = new OpenCommands();
            var replies = new[] { commands.Add(new Command()), commands.Add(new Command()) };
            commands.Send(_ => { }, now);
            interrupt(commands);
            commands.Complete();
            return string.Join(" ", replies.Select(reply => ((DoukiException)reply.Exception.InnerException).Code));
        };
        Assert.Equal("unknown not_run", outcomes(commands => commands.Abandon("travel", 1)));
        Assert.Equal("not_run not_run", outcomes(commands => commands.Abandon("travel", 0)));
        Assert.Equal("unknown unknown", outcomes(commands => commands.Welcomed(new Welcome { LastCommand = 0 }, now + OpenCommands.Memory)));
    }
}
