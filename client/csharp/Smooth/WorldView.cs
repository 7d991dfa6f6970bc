using System;
using System.Collections.Generic;
using Douki.Declared;
using Douki.Smooth;
using Douki.Wire;

namespace Douki
{
    /// <summary>A session that keeps its own time, such as a recording that can pause and seek. A <see cref="WorldView"/> of it predicts nothing.</summary>
    public interface IPlayhead
    {
        /// <summary>The tick to draw, with its fraction.</summary>
        double ShownTick { get; }

        /// <summary>Is given the time at the start of each update.</summary>
        void Advance(TimeSpan now);
    }

    /// <summary>A session that can bring a new <see cref="WorldView"/> up to date.</summary>
    internal interface IRecap
    {
        object[] Recap();
    }

    /// <summary>
    /// A match's world as it should be drawn: the others a little in the past, and the player's own entity in the present.
    /// It takes its settings from the match, and follows it through reconnects, new seats and travel.
    /// It has no clock, and a steady frame allocates nothing.
    /// </summary>
    public sealed class WorldView
    {
        private readonly ISession session;
        private readonly Interpolator others;
        private readonly Pilot pilot;
        private readonly Ground ground;
        private JitterBuffer buffer;
        private uint tick; // That of the last World.
        private bool fresh; // The next World is a connection's first.
        private bool late; // Worlds came before the view did, so its first frame starts from a recap.
        private uint from; // Earlier ticks of this connection were in the recap.
        private TimeSpan time;

        /// <summary>Takes over a match's events, and the steering of its player. It may be made at any time.</summary>
        /// <param name="session">A <see cref="Match"/>, or another source of its events.</param>
        /// <param name="schema">The Schema that douki generate wrote, or null for a game on plain bytes.</param>
        /// <param name="easing">Null for the default, scaled to the match's max_speed.</param>
        /// <exception cref="ArgumentException">The match has no world.</exception>
        public WorldView(ISession session, ISchema schema = null, Easing easing = null)
        {
            this.session = session;
            others = schema == null ? new Interpolator() : new Interpolator(schema);
            pilot = new Pilot(session, easing);
            ground = new Ground(session as IMaps);
            Connect(session.Welcome);
            if (Config == null) throw new ArgumentException("the match has no world section, so there is no world to draw", nameof(session));
            buffer = new JitterBuffer(Config.TickRate);
            late = (session as IRecap)?.Recap().Length > 0;
            if (session is Match match) match.Raised = Take;
        }

        /// <summary>Each of the match's events, within <see cref="Update"/>. It is valid only during the call.</summary>
        public event Action<object> Received;

        /// <summary>An entity of any kind has entered the view, at the tick on screen.</summary>
        public event Action<ShownEntity> Entered { add { others.Entered += value; } remove { others.Entered -= value; } }

        /// <summary>An entity of any kind has left it.</summary>
        public event Action<ShownEntity> Left { add { others.Left += value; } remove { others.Left -= value; } }

        /// <summary>The settings of the match, or of the zone that the player is in.</summary>
        public MatchConfig Config { get; private set; }

        /// <summary>Those of the match's map, with its doors as the player knows them. It is null without one, and until they have been fetched.</summary>
        public Walls Walls => ground.Walls;

        /// <summary>The player's own entity, or null if it is not in the world. In a playback it is that of the player whose view is shown.</summary>
        public ShownEntity Own => Find(session is IPlayhead ? session.Welcome.Entity : pilot.Entity);

        /// <summary>The tick whose positions are on screen.</summary>
        public uint Shown => others.Shown;

        /// <summary>
        /// Does a frame's work, and gives all that is to be drawn, in order of id. The list and its entities are good until the next call.
        /// It raises the match's own events too. <paramref name="now"/> is the time since any fixed moment.
        /// </summary>
        public List<ShownEntity> Update(TimeSpan now)
        {
            time = now;
            (session as IPlayhead)?.Advance(now);
            if (session is Match match) match.Update();
            else for (object e = session.Poll(); e != null; e = session.Poll()) Take(e);
            return Draw(now);
        }

        /// <summary>This and <see cref="Draw"/> take the place of <see cref="Update"/> where a runner takes the events. Give it every one.</summary>
        public void Receive(object e, TimeSpan now)
        {
            time = now;
            if (e is World update) WorldCame(update);
            else if (e is Correction correction) pilot.Correct(correction, now);
            else if (e is Welcome welcome) Connect(welcome);
            else if (e is Status status && status.State == ConnectionState.Connected) Connect(session.Welcome);
            else if (e is Status) pilot.Placed = false;
            else if (e is Travel || e is End) pilot.Stop();
            if (e is Travel) others.Receive(new World { Tick = tick, HasMatchState = true });
        }

        /// <summary>Brings the picture up to now. See <see cref="Receive"/>.</summary>
        public List<ShownEntity> Draw(TimeSpan now)
        {
            time = now;
            if (late) CatchUp();
            if (ground.Poll(now, out DoukiException error)) pilot.Walls = ground.Walls;
            if (error != null) Received?.Invoke(new Fault { Error = error });
            if (pilot.Update(now, out Point at)) others.Pin(pilot.Entity, at);
            List<ShownEntity> entities = others.At(session is IPlayhead playhead ? playhead.ShownTick : buffer.Tick(now));
            if (Find(pilot.Entity) is ShownEntity steered) pilot.Pose(ref steered.Drawn);
            return entities;
        }

        /// <summary>An entity that is on screen, or null.</summary>
        public ShownEntity Find(uint id) => others.Find(id);

        /// <summary>Is <see cref="Shown"/> for one entity: the tick to put in a Hit.</summary>
        public uint ShownFor(uint id) => others.ShownFor(id);

        /// <inheritdoc cref="Interpolator.StateOf"/>
        public T StateOf<T>(uint id) where T : Message => others.StateOf<T>(id);

        /// <inheritdoc cref="Interpolator.MatchState"/>
        public T MatchState<T>() where T : Message => others.MatchState<T>();

        /// <inheritdoc cref="Interpolator.OnEnter"/>
        public void OnEnter<T>(Action<ShownEntity, T> entered) where T : Message => others.OnEnter(entered);

        /// <inheritdoc cref="Interpolator.OnLeave"/>
        public void OnLeave<T>(Action<ShownEntity, T> left) where T : Message => others.OnLeave(left);

        /// <inheritdoc cref="Interpolator.OnChange"/>
        public void OnChange<T>(string field, Action<ShownEntity, T, T> changed) where T : Message => others.OnChange(field, changed);

        /// <summary>
        /// Walks in a direction until the next call, under either authority. A length of 1 or more is top speed.
        /// Only a change is sent, so it may be called on every frame.
        /// </summary>
        public void Steer(double x, double y) => pilot.Steer(new Point(x, y), time);

        /// <summary>Turns the player, in a world of three dimensions. A full turn is 65,536.</summary>
        public void Face(ushort yaw) => pilot.Face(yaw, time);

        /// <summary>Moves the player by so many units, for a game with physics of its own. It does nothing under server authority.</summary>
        public void Step(double dx, double dy) => pilot.Step(new Point(dx, dy));

        /// <summary>Lifts the player, in a world of three dimensions. It does nothing under server authority.</summary>
        public void SetHeight(int z) => pilot.SetHeight(z);

        /// <summary>Shows at once a dash that the game has asked its rules for. It does nothing under client authority.</summary>
        public void Dash(int dx, int dy, int ticks) => pilot.Dash(dx, dy, ticks, time);

        private void Take(object e)
        {
            Receive(e, time);
            Received?.Invoke(e);
        }

        // Starts the prediction afresh, as the server does for each connection.
        private void Connect(Welcome welcome)
        {
            MatchConfig config = MatchConfig.Parse(welcome.Label);
            if (config.World == null) return;
            Config = config;
            fresh = true;
            from = 0;
            ground.Use(config.World.Map);
            pilot.Connect(session is IPlayhead ? 0 : welcome.Entity, config);
            pilot.Walls = ground.Walls;
        }

        private void CatchUp()
        {
            late = false;
            foreach (object e in ((IRecap)session).Recap())
            {
                Receive(e, time);
                if (!(e is World whole)) continue;
                from = whole.Tick + 1;
                if (whole.Seq != 0) pilot.Drive(time); // Or the player would walk on in an earlier view's direction.
            }
        }

        private void WorldCame(World update)
        {
            if (late || update.Tick < from) return;
            tick = update.Tick;
            others.Receive(update);
            ground.Receive(update);
            if (fresh)
            {
                // It lists only what changed while the player was away, so the view must say where they are.
                fresh = false;
                buffer = new JitterBuffer(Config.TickRate);
                others.Pin(0, default(Point));
                others.At(update.Tick);
                if (Find(pilot.Entity) is ShownEntity steered) pilot.Place(steered, time);
            }
            buffer.Arrived(update.Tick, time);
            pilot.Receive(update, time);
        }
    }
}
