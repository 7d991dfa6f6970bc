using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Turns the frames of a recording into the Worlds that one viewer had.</summary>
    internal sealed class FramePlayer
    {
        /// <summary>Whose view is shown, or 0 for all of the world. A keyframe must follow a change.</summary>
        public uint Slot;

        private readonly World world = new World();
        private readonly KnownWorld shown = new KnownWorld();
        private readonly Extras shownExtras = new Extras();
        private Scene scene = new Scene();
        private uint tick;

        /// <summary>What a view has besides its entities.</summary>
        private class Extras
        {
            public readonly Bytes MatchState = new Bytes(), PrivateState = new Bytes();
            public uint Following;
            public List<bool> Doors = new List<bool>();
        }

        /// <summary>What starts again at a keyframe.</summary>
        private sealed class Scene : Extras
        {
            public readonly KnownWorld All = new KnownWorld();
            public readonly Dictionary<uint, Cell> Cells = new Dictionary<uint, Cell>();
            public readonly HashSet<uint> Listed = new HashSet<uint>();
            public bool Nearby;
        }

        private struct Cell
        {
            public long X, Y;
        }

        /// <summary>The entity of the slot.</summary>
        private uint Own => Slot == 0 ? 0 : unchecked(2 * Slot - 1);

        /// <summary>Takes the next frame, and does not change it. After false, only a keyframe can follow.</summary>
        public bool Apply(Frame frame)
        {
            if (frame.Keyframe) (scene = new Scene()).All.Restart(Own);
            if (frame.World.HasValue) world.CopyFrom(frame.World.Value);
            else world.Clear();
            scene.Following = world.Following ?? scene.Following;
            if (Slot == 0 && frame.Doors.Count > 0) scene.Doors = frame.Doors;
            foreach (var sight in frame.Sights)
                if (sight.Slot == Slot) Look(sight);
            for (int i = 0; i + 2 < frame.Cells.Count; i += 3)
                scene.Cells[unchecked((uint)frame.Cells[i])] = new Cell { X = frame.Cells[i + 1], Y = frame.Cells[i + 2] };
            if (!scene.All.Apply(world)) return false;
            if (world.HasMatchState) scene.MatchState.CopyFrom(world.MatchState);
            if (world.HasPrivateState) scene.PrivateState.CopyFrom(world.PrivateState);
            tick = frame.Tick;
            return true;
        }

        /// <summary>Gives what has changed in the view since the last call, or null if nothing has. After a cut, every move is a jump.</summary>
        public World Show(bool cut)
        {
            var news = new World { Tick = tick };
            foreach (var entity in scene.All.List())
                if (Sees(entity.Id)) news.Entered.Add(entity);
            shown.Restart(0); // It then gives the difference from what it had.
            shown.Apply(news);
            if (!cut) news.Jumped.RemoveAll(id => !world.Jumped.Contains(id));
            news.HasMatchState = Renew(shownExtras.MatchState, scene.MatchState, news.MatchState);
            news.HasPrivateState = Renew(shownExtras.PrivateState, scene.PrivateState, news.PrivateState);
            if (shownExtras.Following != scene.Following) news.Following = shownExtras.Following = scene.Following;
            for (int door = 0; door < scene.Doors.Count; door++)
            {
                if (door >= shownExtras.Doors.Count || shownExtras.Doors[door] != scene.Doors[door])
                    (scene.Doors[door] ? news.Opened : news.Closed).Add((uint)door);
            }
            shownExtras.Doors = scene.Doors;
            int changes = news.Entered.Count + news.Moved.Count + news.Left.Count + news.Changed.Count + news.Opened.Count + news.Closed.Count;
            return changes > 0 || news.HasMatchState || news.HasPrivateState || news.Following.HasValue ? news : null;
        }

        /// <summary>Copies those that the last Show left in view.</summary>
        public List<Entity> Entities() => shown.List();

        /// <summary>Adds the events and verdicts of a frame that reached the view.</summary>
        public void Tell(Frame frame, Queue<object> to)
        {
            foreach (var notice in frame.Notices)
            {
                if (Slot == 0 ? notice.Own : !notice.Slots.Contains(Slot)) continue;
                if (notice.Event.HasValue) to.Enqueue(notice.Event.Value);
                else if (notice.Verdict.HasValue) to.Enqueue(notice.Verdict.Value);
            }
        }

        private static bool Renew(Bytes old, Bytes now, Bytes news)
        {
            if (old.SameAs(now)) return false;
            old.CopyFrom(now);
            news.CopyFrom(now);
            return true;
        }

        private void Look(Sight sight)
        {
            if (sight.Nearby.HasValue) scene.Listed.Clear();
            scene.Nearby = sight.Nearby ?? scene.Nearby;
            scene.Listed.ExceptWith(sight.Hidden);
            scene.Listed.UnionWith(sight.Shown);
            scene.Following = sight.Following ?? scene.Following;
            if (sight.Doors.Count > 0) scene.Doors = sight.Doors;
            world.HasPrivateState = sight.HasPrivateState;
            world.PrivateState.CopyFrom(sight.PrivateState);
        }

        private bool Sees(uint id)
        {
            if (Slot == 0 || scene.Listed.Contains(id)) return true;
            return scene.Nearby && scene.Cells.TryGetValue(Own, out Cell eye) && scene.Cells.TryGetValue(id, out Cell cell) &&
                Math.Abs(eye.X - cell.X) <= 1 && Math.Abs(eye.Y - cell.Y) <= 1;
        }
    }
}
