using System;
using System.Collections.Generic;
using Douki.Declared;

namespace Douki.Smooth
{
    public sealed partial class Interpolator
    {
        private enum Change { Entered, Left, Changed }

        private struct Happening
        {
            public Change Change;
            public ShownEntity Entity; // Null for the match.
            public ShownState State;
        }

        private readonly ISchema schema;
        private readonly ShownState match;
        private readonly List<Action<Happening>> listeners = new List<Action<Happening>>();
        private readonly List<Happening> happenings = new List<Happening>();

        /// <summary>One for a game on plain bytes.</summary>
        public Interpolator() { }

        /// <summary>One that gives typed states. Pass the Schema that douki generate wrote.</summary>
        public Interpolator(ISchema schema)
        {
            this.schema = schema;
            match = new ShownState(schema.NewMatchState(), schema.NewMatchState());
        }

        /// <summary>Raised within <see cref="At"/> for an entity of any kind, declared or not.</summary>
        public event Action<ShownEntity> Entered, Left;

        /// <summary>An entity's declared state at the tick on screen, or null if it is out of view or of another kind.</summary>
        public T StateOf<T>(uint id) where T : Message => Find(id)?.As<T>();

        /// <summary>The match's own state at that tick. It is empty until the first World is drawn.</summary>
        public T MatchState<T>() where T : Message => match?.Now as T;

        /// <summary>Calls a function for each entity of one kind that enters the view, when that tick is drawn. States are valid only during the call.</summary>
        public void OnEnter<T>(Action<ShownEntity, T> entered) where T : Message => Listen<T>(Change.Entered, (h, now) => entered(h.Entity, now));

        /// <summary>The same for those that have left, with their last state.</summary>
        public void OnLeave<T>(Action<ShownEntity, T> left) where T : Message => Listen<T>(Change.Left, (h, last) => left(h.Entity, last));

        /// <summary>
        /// The same for each change of one field, named as in game.proto, with the old state and the new.
        /// For the match's state the entity is null, and a first value that is not zero counts as a change.
        /// </summary>
        public void OnChange<T>(string field, Action<ShownEntity, T, T> changed) where T : Message =>
            Listen<T>(Change.Changed, (h, now) =>
            {
                if (h.State.HasChanged(field)) changed(h.Entity, (T)h.State.Before, now);
            });

        private void Listen<T>(Change change, Action<Happening, T> hear) where T : Message
        {
            if (schema == null) throw new InvalidOperationException("this view has no schema; give its constructor the generated new Schema()");
            listeners.Add(h =>
            {
                if (h.Change == change && h.State.Now is T state) hear(h, state);
            });
        }

        private void Note(Change change, ShownEntity entity, Wire.Bytes state)
        {
            ShownState shown = entity == null || schema == null ? match : entity.Declare(schema);
            if (state != null) shown?.Set(state);
            happenings.Add(new Happening { Change = change, Entity = entity, State = shown });
        }

        // It follows a whole update, so that a listener may look at any of it.
        private void Tell(uint tick)
        {
            try
            {
                foreach (Happening happening in happenings)
                {
                    if (happening.Entity != null) Draw(happening.Entity, tick);
                    if (happening.Change == Change.Entered) Entered?.Invoke(happening.Entity);
                    for (int i = 0; i < listeners.Count; i++) listeners[i](happening);
                    if (happening.Change == Change.Left) Left?.Invoke(happening.Entity);
                }
            }
            finally
            {
                happenings.Clear();
            }
        }
    }
}
