using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>
    /// Shows a player's view at any moment between two ticks. Entities enter, leave, jump
    /// and change state when their tick is drawn, not when it arrives.
    /// </summary>
    public sealed partial class Interpolator
    {
        // Bounds one that nobody draws from. Past it, the oldest is applied early.
        private const int MaxWaiting = 256;

        private readonly List<World> waiting = new List<World>(16);
        private readonly List<ShownEntity> tracks = new List<ShownEntity>(), drawn = new List<ShownEntity>(), left = new List<ShownEntity>();
        private readonly Recycler<World> spareWorlds = new Recycler<World>(() => new World());
        private readonly Recycler<ShownEntity> spareEntities = new Recycler<ShownEntity>(() => new ShownEntity());
        private bool begun; // The moves of the first waiting update are under way.
        private double drawnTick;
        private uint pinned;
        private Point pin;

        /// <summary>The tick whose positions are nearest to what <see cref="At"/> last gave: the one to put in a Hit.</summary>
        public uint Shown { get; private set; }

        /// <summary>Takes a copy of the next World message.</summary>
        public void Receive(World update)
        {
            // A resumed match may count its ticks afresh, and then the old ones would never come due.
            bool restarted = Shown > update.Tick || (waiting.Count > 0 && waiting[waiting.Count - 1].Tick > update.Tick);
            while (waiting.Count >= (restarted ? 1 : MaxWaiting)) ApplyOldest();
            for (int i = 0; restarted && i < tracks.Count; i++) tracks[i].Rest(tracks[i].To);
            World copy = spareWorlds.Take();
            copy.CopyFrom(update);
            waiting.Add(copy);
        }

        /// <summary>
        /// Gives the view at a tick, in order of id. The list and its entities are good until the next call.
        /// It never guesses ahead, and never undoes an update whose tick it has reached.
        /// </summary>
        public List<ShownEntity> At(double tick)
        {
            foreach (ShownEntity entity in left) spareEntities.Give(entity);
            left.Clear();
            while (waiting.Count > 0 && waiting[0].Tick <= tick) ApplyOldest();
            if (waiting.Count > 0 && tick >= waiting[0].Tick - 1.0)
            {
                BeginOldest();
                if (tick >= waiting[0].Tick - 0.5) Shown = waiting[0].Tick;
            }
            drawnTick = tick;
            drawn.Clear();
            foreach (ShownEntity entity in tracks)
            {
                Draw(entity, tick);
                drawn.Add(entity);
            }
            return drawn;
        }

        /// <summary>Draws one entity at a place of the caller's, such as a predictor's. An id of 0 pins none.</summary>
        public void Pin(uint id, Point at)
        {
            pinned = id;
            pin = at;
        }

        private void Draw(ShownEntity entity, double tick)
        {
            entity.Drawn = entity.At(tick);
            if (entity.Id == pinned) entity.Drawn.Place = pin;
        }

        /// <summary>Is <see cref="Shown"/> for one entity. It is earlier for one whose moves are held back by moves_per_tick.</summary>
        public uint ShownFor(uint id)
        {
            ShownEntity entity = Find(id);
            if (entity == null || entity.End <= Math.Max(drawnTick, entity.To.Tick)) return Shown;
            return (uint)Point.Clamp(Math.Round(entity.At(drawnTick).Tick, MidpointRounding.AwayFromZero), 0, Shown);
        }

        // Sets off the moves of an update. It holds the changes of one tick, however long the silence before it.
        // A move that was held back takes as long as it was awaited, and a tick more, so that the next is there in time.
        private void BeginOldest()
        {
            if (begun) return;
            begun = true;
            World update = waiting[0];
            double tick = update.Tick;
            for (int i = 0; i < update.Moved.Count; i++)
            {
                Moved moved = update.Moved[i];
                ShownEntity entity = Find(moved.Id);
                if (entity == null || update.Jumped.Contains(moved.Id)) continue;
                entity.From = entity.At(tick - 1);
                entity.To = new Keyframe(moved, update.Tick);
                entity.Begin = tick - 1;
                entity.End = Math.Max(entity.End, tick);
                if (i >= update.Waits.Count || update.Waits[i] == 0) continue;
                double span = update.Waits[i] + 1.0;
                entity.End = tick + span;
                entity.From.Tick = Math.Max(entity.From.Tick, tick - 2 * span - 1);
            }
        }

        private void ApplyOldest()
        {
            BeginOldest();
            World update = waiting[0];
            waiting.RemoveAt(0);
            begun = false;
            Shown = update.Tick;
            foreach (uint id in update.Left) Leave(id);
            foreach (Entity entity in update.Entered) Enter(entity, update.Tick);
            foreach (Moved moved in update.Moved)
            {
                ShownEntity entity = Find(moved.Id);
                if (entity != null && (entity.End <= update.Tick || update.Jumped.Contains(moved.Id))) entity.Rest(new Keyframe(moved, update.Tick));
            }
            foreach (Changed changed in update.Changed)
            {
                ShownEntity entity = Find(changed.Id);
                if (entity == null) continue;
                entity.State.CopyFrom(changed.State);
                Note(Change.Changed, entity, changed.State);
            }
            if (update.HasMatchState) Note(Change.Changed, null, update.MatchState);
            spareWorlds.Give(update);
            Tell(update.Tick);
        }

        private void Leave(uint id)
        {
            int index = Search(id);
            if (index < 0) return;
            Note(Change.Left, tracks[index], null);
            // The game may hold it until the next At, so it is not reused before.
            if (left.Count < MaxWaiting) left.Add(tracks[index]);
            tracks.RemoveAt(index);
        }

        private void Enter(Entity entity, uint tick)
        {
            Leave(entity.Id);
            ShownEntity track = spareEntities.Take();
            tracks.Insert(~Search(entity.Id), track);
            track.Id = entity.Id;
            track.Kind = entity.Kind;
            track.Slot = entity.Slot;
            track.State.CopyFrom(entity.State);
            track.Rest(new Keyframe(new Point(entity.X, entity.Y), entity.Z, entity.Yaw, tick));
            Note(Change.Entered, track, entity.State);
        }

        internal ShownEntity Find(uint id)
        {
            int index = Search(id);
            return index < 0 ? null : tracks[index];
        }

        // Gives the index, or the complement of where it would go.
        private int Search(uint id)
        {
            int low = 0, high = tracks.Count;
            while (low < high)
            {
                int middle = (low + high) / 2;
                if (tracks[middle].Id == id) return middle;
                if (tracks[middle].Id < id) low = middle + 1;
                else high = middle;
            }
            return ~low;
        }
    }
}
