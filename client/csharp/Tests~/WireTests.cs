using System;
using System.Linq;
using Douki;
using Douki.Wire;

public static class WireTests
{
    static byte[] Unhex(string hex) => Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();

    static string Hex(IMessage message) => BitConverter.ToString(FakeNakama.Encode(message)).Replace("-", "").ToLowerInvariant();

    static bool Decode(IMessage message, byte[] data) => message.Decode(data, 0, data.Length);

    public static void PackedWorldsGiveTheVectorsAndBadOnesAreRefused()
    {
        var vectors = Json.Parse(System.IO.File.ReadAllText(Assert.RepositoryFile("wire/testdata/world.json")));
        Assert.True(vectors["stream"].Items.Count > 0 && vectors["malformed"].Items.Count > 0);
        foreach (var bad in vectors["malformed"].Items)
        {
            var unpacker = new Unpacker();
            var world = new World();
            foreach (var step in vectors["stream"].Items)
            {
                Assert.True(Decode(world, step["protobuf"].AsBytes()) && unpacker.Unpack(world), step["name"].AsString());
                Assert.Equal(Hex(new World().Read(step["json"])), Hex(world), step["name"].AsString());
            }
            world = new World { HasPacked = true };
            world.Packed.Set(Unhex(bad["packed"].AsString()));
            Assert.False(unpacker.Unpack(world), bad["name"].AsString());
        }
    }

    public static void PosesWrapAroundAndMustFitTheirRecords()
    {
        var unpacker = new Unpacker();
        var world = new World();
        Func<string, string, bool> unpack = (packed, poses) =>
        {
            world = new World { HasPacked = true };
            world.Packed.Set(Unhex(packed));
            world.PackedPoses.Set(Unhex(poses));
            return unpacker.Unpack(world);
        };
        Assert.True(unpack("01040100010400", "04") && world.Entered[0].Z == 1);
        Assert.True(unpack("04b228", "b228"));
        Assert.Equal("51 -3 51 65533", string.Join(" ", world.Moved[0].X, world.Moved[0].Y, world.Moved[0].Z, world.Moved[0].Yaw));
        Assert.False(unpack("0404", "0404"), "a pose too many");
        Assert.False(unpack("04040404", "04"), "a pose too few");
    }

    public static void EveryKindOfFieldSurvivesEncodingAndCopying()
    {
        var world = new World { Tick = uint.MaxValue, Speed = -1, Following = 0, HasPrivateState = true };
        world.Left.AddRange(new uint[] { 1, 300 });
        Assert.Equal("08ffffffff0f220301ac026a0070ffffffffffffffffff017800", Hex(world));
        world.Entered.Add().State.Set(new byte[20000]);
        world.Entered[0].X = int.MinValue;
        world.Verdicts.Add().CopyFrom(new Verdict { Accepted = true, Reason = "遠い" });
        World decoded = new World(), copy = new World();
        Assert.True(Decode(decoded, FakeNakama.Encode(world)));
        copy.CopyFrom(decoded);
        decoded.Clear();
        Assert.True(copy.Entered[0].X == int.MinValue && copy.Verdicts[0].Reason == "遠い" && copy.Speed == -1 && copy.Following == 0);
        Assert.Equal(Hex(world), Hex(copy));
        Assert.Equal("", Hex(decoded));
    }

    public static void UnknownFieldsAreSkippedAndBadBytesRefused()
    {
        var welcome = new Welcome();
        Assert.True(Decode(welcome, Unhex("7801" + "790000000000000000" + "7a0100" + "7d00000000" + "1007")) && welcome.Slot == 7);
        foreach (string bad in new[] { "10", "0a05ff", "0a01ff", "00", "7b", "7b08017c", "7c", "7e", "10ffffffffffffffffff02", "0affffffffffffffffff01" })
            Assert.False(Decode(welcome, Unhex(bad)), bad);
    }

    public static void DamagedMessagesNeverThrow()
    {
        var random = new Random(1);
        var seeds = System.IO.Directory.GetFiles(Assert.RepositoryFile("client/transcripts"), "*.txt").SelectMany(System.IO.File.ReadAllLines)
            .Select(line => System.Text.RegularExpressions.Regex.Match(line, @" (1\d\d) ([0-9a-f]+) \|")).Where(found => found.Success).ToList();
        int faults = 0;
        for (int round = 0; round < 2000; round++)
        {
            var pending = new Pending();
            var stream = new Stream(1, e => { pending.Observe(e); faults += e is Fault ? 1 : 0; }, turn => { });
            stream.Welcomed(new Welcome { Slot = 1 });
            foreach (var seed in seeds.Skip(random.Next(seeds.Count)).Take(10))
            {
                var data = Unhex(seed.Groups[2].Value);
                if (random.Next(2) == 0) data[random.Next(data.Length)] = (byte)random.Next(256);
                stream.Receive(int.Parse(seed.Groups[1].Value), data, 0, data.Length);
            }
        }
        Assert.True(faults > 100, "the damage was noticed");
    }

    public static void JsonIsReadAndWritten()
    {
        const string text = "\"\\\n é";
        Assert.Equal(text, Json.Parse(Json.Object("a", text, "b", null))["a"].AsString());
        var json = Json.Parse(" {\"n\": [-1, 2.5e1, null], \"s\": \"\\u0041\\t\", \"t\": true} ");
        Assert.True(json["n"].Items[0].AsInt32() == -1 && json["n"].Items[1].AsUInt32() == 25 && json["s"].AsString() == "A\t" && json["t"].AsBool() && json["x"]["y"].IsNull);
        Assert.Throws<FormatException>(() => json["n"].Items[0].AsUInt32());
        foreach (string bad in new[] { "", "{", "[1,]", "1 2", "\"\\x\"", "\"\\u12\"", "{a:1}", new string('[', 100000) })
            Assert.Throws<FormatException>(() => Json.Parse(bad));
        foreach (string bad in new[] { null, "[]", "{}", "{\"douki\":2,\"tick_rate\":1}", "{\"douki\":1}", "{\"douki\":1,\"tick_rate\":1,\"world\":3}" })
            Assert.Equal("malformed", Assert.Throws<DoukiException>(() => MatchConfig.Parse(bad)).Code);
    }
}
