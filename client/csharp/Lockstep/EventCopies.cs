using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Makes a session's events outlast its next Poll. Copies of the frequent ones are reused after Release.</summary>
    internal sealed class EventCopies
    {
        private readonly Shelf<World> worlds = new Shelf<World>(() => new World());
        private readonly Shelf<Event> events = new Shelf<Event>(() => new Event());
        private readonly Shelf<Correction> corrections = new Shelf<Correction>(() => new Correction());
        private readonly Shelf<Verdict> verdicts = new Shelf<Verdict>(() => new Verdict());
        private readonly Shelf<Reply> replies = new Shelf<Reply>(() => new Reply());
        private readonly Shelf<Pong> pongs = new Shelf<Pong>(() => new Pong());

        public object Of(object next) =>
            worlds.Copy(next) ?? events.Copy(next) ?? corrections.Copy(next) ?? verdicts.Copy(next) ?? replies.Copy(next) ?? pongs.Copy(next) ??
            Fresh(next, () => new Welcome()) ?? Fresh(next, () => new Lobby()) ?? Fresh(next, () => new Start()) ??
            Fresh(next, () => new Roster()) ?? Fresh(next, () => new Desync()) ?? Fresh(next, () => new Drawn()) ??
            Fresh(next, () => new Refusal()) ?? Fresh(next, () => new Travel()) ?? Fresh(next, () => new End()) ?? next;

        public void Release()
        {
            worlds.Release();
            events.Release();
            corrections.Release();
            verdicts.Release();
            replies.Release();
            pongs.Release();
        }

        private static object Fresh<T>(object next, Func<T> create) where T : class, IReusable<T>
        {
            if (!(next is T)) return null;
            var copy = create();
            copy.CopyFrom((T)next);
            return copy;
        }

        private sealed class Shelf<T> where T : class, IReusable<T>
        {
            private readonly List<T> lent = new List<T>(16);
            private readonly Recycler<T> spare;

            public Shelf(Func<T> create) { spare = new Recycler<T>(create); }

            public object Copy(object next)
            {
                if (!(next is T)) return null;
                T copy = spare.Take();
                copy.CopyFrom((T)next);
                lent.Add(copy);
                return copy;
            }

            public void Release()
            {
                foreach (T copy in lent) spare.Give(copy);
                lent.Clear();
            }
        }
    }
}
