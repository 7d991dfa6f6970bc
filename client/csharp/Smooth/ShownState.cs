using System;
using Douki.Declared;
using Douki.Wire;

namespace Douki.Smooth
{
    /// <summary>A declared state as it is drawn, and as it was before its last change.</summary>
    internal sealed class ShownState
    {
        private Bytes nowBytes = new Bytes(), beforeBytes = new Bytes();

        /// <summary>Both are null for a kind that game.proto does not declare.</summary>
        public ShownState(Message now, Message before)
        {
            Now = now;
            Before = before;
        }

        public Message Now { get; private set; }

        public Message Before { get; private set; }

        /// <summary>Bytes that are not such a message, as from a server with another game.proto, give an empty one.</summary>
        public void Set(Bytes state)
        {
            if (Now == null) return;
            Message next = Before;
            Bytes nextBytes = beforeBytes;
            Before = Now;
            beforeBytes = nowBytes;
            Now = next;
            nowBytes = nextBytes;
            nowBytes.CopyFrom(state);
            if (!Now.Decode(state)) Now.Clear();
        }

        public bool HasChanged(string field)
        {
            foreach (Field declared in Now.Describe())
                if (declared.Name == field) return !Delta.Agree(beforeBytes, nowBytes, declared.Number);
            throw new ArgumentException("game.proto gives " + Now + " no field \"" + field + "\"");
        }
    }
}
