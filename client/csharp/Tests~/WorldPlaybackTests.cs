using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Douki;
using Douki.Wire;

/// <summary>Plays the frames that a server recorded, and compares each tick with hashes of what its players saw live.</summary>
public static class WorldPlaybackTests
{
    static List<Json> Vectors() => Json.Parse(File.ReadAllText(Assert.RepositoryFile("client/testdata/playback.json"))).Items;

    static Recording RecordingOf(Json vector)
    {
        var frames = new Frames();
        var data = vector["frames"].AsBytes();
        Assert.True(frames.Decode(data, 0, data.Length));
        return new Recording { Label = vector["label"].AsString(), Frames = frames.Items.ToList() };
    }

    public static void APlaybackEqualsWhatEachPlayerSawLive()
    {
        foreach (var vector in Vectors())
        {
            var live = vector["live"].Items.ConvertAll(slot => slot.Items.ConvertAll(hash => hash.AsUInt32()));
            for (int slot = 1; slot <= live.Count; slot++)
            {
                var screen = new Screen { Playback = new WorldPlayback(RecordingOf(vector)) { View = (uint)slot } };
                for (int at = 0; at < live[slot - 1].Count; at += 2)
                {
                    uint view = screen.Step(out uint news);
                    if (live[slot - 1][at] != 0) Assert.True(view == live[slot - 1][at] && news == live[slot - 1][at + 1], "slot " + slot + ", tick " + (at / 2 + 1));
                }
            }
            var playback = new WorldPlayback(RecordingOf(vector));
            var seeker = new Screen { Playback = playback };
            for (int step = 0; step < 200; step++)
            {
                playback.Speed = step % 7 - 3;
                if (step % 5 == 0) playback.Seek((uint)(step * 37 % 120));
                if (step % 3 == 0) playback.View = (uint)(step % 11 % 6);
                uint view = seeker.Step(out _);
                uint want = playback.View == 0 ? 0 : live[(int)playback.View - 1][2 * (int)playback.ShownTick - 2];
                if (want != 0) Assert.Equal(want, view, "step " + step);
            }
        }
    }

    public static void TheOwnEntityIsThatOfThePlayerWhoseViewIsPlayed()
    {
        var recording = RecordingOf(Vectors()[0]);
        var playback = new WorldPlayback(recording);
        var world = new WorldView(playback);
        foreach (uint view in new uint[] { 0, 2, 3, 0 })
        {
            playback.View = view;
            world.Update(TimeSpan.Zero);
            Assert.Equal(view == 0 ? 0 : 2 * view - 1, world.Own?.Id ?? 0, "view " + view);
        }

        var killCam = new KillCam();
        var data = Vectors()[0]["frames"].AsBytes(); // A KillCam has its frames in the same field.
        Assert.True(killCam.Decode(data, 0, data.Length));
        killCam.Label = recording.Label;
        killCam.Slot = 2;
        world = new WorldView(new WorldPlayback(killCam));
        world.Update(TimeSpan.Zero);
        Assert.Equal(3u, world.Own?.Id ?? 0, "the kill-cam");
    }

    public static void AWorldViewDrawsOneAndADamagedFrameIsOneFault()
    {
        var recording = RecordingOf(Vectors()[0]);
        recording.Frames[9].World.Value.Packed.Set(new byte[] { 99, 1 });
        var playback = new WorldPlayback(recording);
        var world = new WorldView(playback);
        var faults = new List<string>();
        world.Received += e => { if (e is Fault fault) faults.Add(fault.Error.Message); };
        world.Update(TimeSpan.Zero);
        var drawn = world.Update(TimeSpan.FromMinutes(1));
        Assert.Equal("the recording is damaged at tick 10", string.Join("; ", faults));
        Assert.True(drawn.Count > 4 && drawn.Count == playback.Entities().Count, "all the entities are drawn");
    }

    /// <summary>Makes a picture from the messages alone.</summary>
    sealed class Screen
    {
        public WorldPlayback Playback;
        readonly SortedDictionary<uint, Entity> entities = new SortedDictionary<uint, Entity>();
        readonly SortedSet<uint> open = new SortedSet<uint>();
        byte[] match = new byte[0], own = new byte[0];
        uint following;
        TimeSpan now;

        static IEnumerable<uint> Counted(byte[] data) => new[] { (uint)data.Length }.Concat(data.Select(b => (uint)b));

        static uint Hash(IEnumerable<uint> numbers) => numbers.Aggregate(2166136261, (h, n) => unchecked((h ^ n) * 16777619));

        /// <summary>Lets the time of a tick pass, and gives the hashes of the view and the news.</summary>
        public uint Step(out uint news)
        {
            Playback.Advance(now += TimeSpan.FromMilliseconds(100));
            List<uint> jumped = new List<uint>(), heard = new List<uint>();
            for (object e = Playback.Poll(); e != null; e = Playback.Poll())
            {
                if (e is World world) Apply(world, jumped);
                else if (e is Event said) heard.AddRange(new[] { said.Entity }.Concat(Counted(said.Data.ToArray())));
                else if (e is Verdict v) heard.AddRange(new[] { v.Id, v.Attacker, v.Victim }.Concat(Counted(Encoding.UTF8.GetBytes(v.Reason))));
                else throw ((Fault)e).Error;
            }
            news = Hash(jumped.OrderBy(id => id).Concat(heard));
            var view = entities.Values.SelectMany(e => unchecked(new[] { e.Id, e.Kind, e.Slot, (uint)e.X, (uint)e.Y, (uint)e.Z, e.Yaw }).Concat(Counted(e.State.ToArray())));
            return Hash(view.Concat(Counted(match)).Concat(Counted(own)).Concat(new[] { following }).Concat(open));
        }

        void Apply(World world, List<uint> jumped)
        {
            foreach (uint id in world.Left) entities.Remove(id);
            foreach (var entered in world.Entered) entities.Add(entered.Id, entered);
            foreach (var moved in world.Moved)
            {
                var e = entities[moved.Id];
                e.X = moved.X;
                e.Y = moved.Y;
                e.Z = moved.Z;
                e.Yaw = moved.Yaw;
            }
            foreach (var changed in world.Changed) entities[changed.Id].State.CopyFrom(changed.State);
            if (world.HasMatchState) match = world.MatchState.ToArray();
            if (world.HasPrivateState) own = world.PrivateState.ToArray();
            following = world.Following ?? following;
            open.UnionWith(world.Opened);
            open.ExceptWith(world.Closed);
            jumped.AddRange(world.Jumped);
        }
    }
}
