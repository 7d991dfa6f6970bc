using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>An ended match, or one page of it. Its messages are the caller's to keep.</summary>
    public sealed class Recording
    {
        /// <summary>The match's last label.</summary>
        public string Label = "";
        /// <summary>How it began.</summary>
        public Start Start;
        /// <summary>Its turns, in order.</summary>
        public List<Turn> Turns = new List<Turn>();
        /// <summary>The recording of its world, if it had world.record. A <see cref="WorldPlayback"/> plays it.</summary>
        public List<Frame> Frames = new List<Frame>();
        /// <summary>How it ended. Of the pages, the last at least has it.</summary>
        public End End;
        /// <summary>What to ask for the next page with, or "" if there is none.</summary>
        public string Cursor = "";

        internal static Recording Read(Json json)
        {
            var page = new Recording { Label = json["label"].AsString(), Cursor = json["cursor"].AsString(), Start = new Start().Read(json["start"]) };
            foreach (var turn in json["turns"].Items) page.Turns.Add(new Turn().Read(turn));
            foreach (var frame in json["frames"].Items) page.Frames.Add(new Frame().Read(frame));
            if (!json["end"].IsNull) page.End = new End().Read(json["end"]);
            if (json["start"].IsNull || (page.Cursor == "" ? page.End == null : page.Turns.Count + page.Frames.Count == 0))
                throw new System.FormatException("it lacks Start, turns or End");
            if (page.Turns.Count > 0) page.CheckTurns(page.Turns[0].Number);
            return page;
        }

        /// <summary>Throws if any turn is missing, counting from the first.</summary>
        internal void CheckTurns(uint first)
        {
            for (int i = 0; i < Turns.Count; i++)
            {
                if (Turns[i].Number != first + i)
                    throw DoukiException.Malformed("the replay has turn " + Turns[i].Number + " where turn " + (first + i) + " belongs");
            }
        }
    }
}
