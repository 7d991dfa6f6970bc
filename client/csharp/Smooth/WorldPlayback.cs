using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Douki.Smooth;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Plays the frames of a recorded world, as the messages that a viewer had. Give it to a <see cref="WorldView"/> to draw it.
    /// It has no thread and no clock. Use it from one thread.
    /// </summary>
    public sealed class WorldPlayback : ISession, IPlayhead, IMaps
    {
        private readonly List<Frame> frames;
        private readonly Func<string, Task<Walls>> maps;
        private readonly int tickRate;
        private readonly uint camera; // The slot whose view a kill-cam is.
        private readonly FramePlayer player = new FramePlayer();
        private readonly Queue<object> events = new Queue<object>();
        private int next;
        private bool cuts = true; // The next Advance must wind to ShownTick.
        private bool damaged; // Frames wait for a keyframe.
        private TimeSpan last;

        /// <summary>Stands at the first tick. The client, if any, is where a <see cref="WorldView"/> fetches the walls.</summary>
        /// <exception cref="DoukiException">The label is malformed, or the replay has no frames, or they are out of order.</exception>
        public WorldPlayback(Recording recording, Client client = null) : this(recording.Label, recording.Frames, client) { }

        /// <summary>The same, for a kill-cam.</summary>
        public WorldPlayback(KillCam killCam, Client client = null) : this(killCam.Label, killCam.Frames, client) { camera = killCam.Slot; }

        private WorldPlayback(string label, IEnumerable<Frame> all, Client client)
        {
            tickRate = MatchConfig.Parse(label).TickRate;
            frames = new List<Frame>(all);
            if (frames.Count == 0) throw DoukiException.Malformed("the replay has no recording of a world; set world.record");
            for (int i = 0; i < frames.Count; i++)
            {
                if (i == 0 ? !frames[i].Keyframe : frames[i].Tick < frames[i - 1].Tick)
                    throw DoukiException.Malformed("the recording's frame of tick " + frames[i].Tick + " is out of place");
                foreach (var who in frames[i].Players) Players[who.Slot] = who;
            }
            maps = name => client == null ? Task.FromResult(new Walls(new Wall[0])) : client.Map(name);
            Welcome = new Welcome { Label = label };
            ShownTick = First;
        }

        /// <summary>1 is the pace at which the match was played. A negative one runs backwards.</summary>
        public double Speed { get; set; } = 1;

        /// <summary>While it is set, only <see cref="Seek"/> moves the playback.</summary>
        public bool Paused { get; set; }

        /// <summary>The slot of the player whose view is shown, or 0 for the whole world from above.</summary>
        public uint View { get; set; }

        /// <summary>All who appear in the recording, by slot.</summary>
        public SortedDictionary<uint, Player> Players { get; } = new SortedDictionary<uint, Player>();

        /// <summary>The first tick.</summary>
        public uint First => frames[0].Tick;

        /// <summary>The last in which anything changed.</summary>
        public uint Last => frames[frames.Count - 1].Tick;

        /// <summary>Where the playback stands, with its fraction.</summary>
        public double ShownTick { get; private set; }

        /// <summary>It has the match's label, and the entity of the player whose view is shown.</summary>
        public Welcome Welcome { get; }

        /// <summary>Makes the next Advance go to a tick. The events and verdicts on the way are left out.</summary>
        public void Seek(uint tick)
        {
            MoveTo(tick);
            cuts = true;
        }

        /// <summary>Copies those in view after the last World, in order of id.</summary>
        public List<Entity> Entities() => player.Entities();

        /// <summary>Does a frame's work; now is the time since any fixed moment. A <see cref="WorldView"/> calls it.</summary>
        public void Advance(TimeSpan now)
        {
            double before = ShownTick, moved = Speed * (now - last).Ticks * tickRate / TimeSpan.TicksPerSecond;
            last = now;
            Welcome.Entity = Math.Max(2 * (View == 0 ? camera : View), 1) - 1;
            if (!cuts && !Paused && !double.IsNaN(moved)) MoveTo(before + moved);
            if (cuts || ShownTick < Math.Floor(before) || player.Slot != View) Cut();
            // One tick ahead, so that there is motion to draw.
            while (next < frames.Count && frames[next].Tick <= Math.Ceiling(ShownTick))
            {
                ApplyNext();
                World world = player.Show(false);
                if (world != null) events.Enqueue(world);
                player.Tell(frames[next - 1], events);
            }
        }

        /// <summary>The next World, Event, Verdict or Fault, or null if none is waiting.</summary>
        public object Poll() => events.Count > 0 ? events.Dequeue() : null;

        /// <summary>Drops the message.</summary>
        public bool Send(IMessage message) => true;

        /// <inheritdoc/>
        public Task<Walls> Map(string name) => maps(name);

        private void MoveTo(double tick) => ShownTick = Math.Max(First, Math.Min(tick, Last));

        /// <summary>Plays from the last keyframe in silence, and gives one World for all that has changed.</summary>
        private void Cut()
        {
            uint tick = (uint)ShownTick;
            int from = next = frames.FindLastIndex(frame => frame.Keyframe && frame.Tick <= tick);
            player.Slot = View;
            while (next < frames.Count && frames[next].Tick <= tick) ApplyNext();
            World world = player.Show(true) ?? new World();
            world.Tick = tick;
            events.Enqueue(world);
            for (int i = from; cuts && i < next; i++)
                if (frames[i].Tick == tick) player.Tell(frames[i], events);
            cuts = false;
        }

        private void ApplyNext()
        {
            Frame frame = frames[next++];
            if (damaged && !frame.Keyframe) return;
            damaged = !player.Apply(frame);
            if (damaged) events.Enqueue(new Fault { Error = DoukiException.Malformed("the recording is damaged at tick " + frame.Tick) });
        }
    }
}
