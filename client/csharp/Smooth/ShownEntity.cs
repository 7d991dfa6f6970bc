using System;
using System.Collections.Generic;
using Douki.Declared;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>An entity as it is to be Drawn. Its <see cref="Interpolator"/> changes it, and uses it again once the entity has left.</summary>
    public sealed class ShownEntity
    {
        internal Keyframe From, To;

        // The ticks between which it goes from the one to the other.
        internal double Begin, End;
        internal Keyframe Drawn;
        // By kind, so that using the entity again allocates nothing.
        private Dictionary<uint, ShownState> states;

        internal ShownEntity() { }

        /// <summary>The entity's id.</summary>
        public uint Id { get; internal set; }

        /// <summary>0 for a player; a game's rules choose the others.</summary>
        public uint Kind { get; internal set; }

        /// <summary>0 unless it is a player's.</summary>
        public uint Slot { get; internal set; }

        /// <summary>The game's own bytes.</summary>
        public Bytes State { get; } = new Bytes();

        /// <summary>Where it is.</summary>
        public Point Position => Drawn.Place;

        /// <summary>Its height, in a world of three dimensions.</summary>
        public double Z => Drawn.Z;

        /// <summary>Its facing, from 0 up to 65,536, the full turn.</summary>
        public double Yaw => Drawn.Yaw;

        /// <summary>Its declared state, or null if it is of another kind. It is good until the next <see cref="Interpolator.At"/>.</summary>
        public T As<T>() where T : Message => states != null && states.TryGetValue(Kind, out ShownState state) ? state.Now as T : null;

        internal ShownState Declare(ISchema schema)
        {
            states = states ?? new Dictionary<uint, ShownState>();
            if (!states.TryGetValue(Kind, out ShownState state)) states[Kind] = state = new ShownState(schema.NewKind(Kind), schema.NewKind(Kind));
            return state;
        }

        internal Keyframe At(double tick) => tick >= End ? To : From.Toward(To, Math.Max(0, (tick - Begin) / (End - Begin)));

        internal void Rest(Keyframe at)
        {
            To = at;
            End = double.NegativeInfinity;
        }
    }

    /// <summary>Where an entity was at a tick of the server's.</summary>
    internal struct Keyframe
    {
        private const double FullTurn = 65536;

        public Point Place;
        public double Z, Yaw, Tick;

        public Keyframe(Point place, double z, double yaw, double tick) { Place = place; Z = z; Yaw = yaw; Tick = tick; }

        public Keyframe(Moved moved, uint tick) : this(new Point(moved.X, moved.Y), moved.Z, moved.Yaw, tick) { }

        /// <summary>It turns the short way round.</summary>
        public Keyframe Toward(Keyframe to, double share)
        {
            double turn = to.Yaw - Yaw, yaw = Yaw + (turn - FullTurn * Math.Round(turn / FullTurn)) * share;
            return new Keyframe(Place + (to.Place - Place) * share, Z + (to.Z - Z) * share, yaw - FullTurn * Math.Floor(yaw / FullTurn), Tick + (to.Tick - Tick) * share);
        }
    }
}
