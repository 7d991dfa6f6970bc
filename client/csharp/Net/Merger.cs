using System;
using System.Collections.Generic;
using Douki.Wire;

namespace Douki
{
    /// <summary>Keeps an analogue stick within the server's limit, without ever losing where it ends up.</summary>
    internal sealed class Merger
    {
        const int Burst = 30;
        const long IntervalTicks = TimeSpan.TicksPerSecond / 60;

        readonly Action<int, Bytes> send;
        readonly Dictionary<int, Bytes> newest = new Dictionary<int, Bytes>();
        /// <summary>The op codes that wait, oldest first.</summary>
        readonly List<int> held = new List<int>();
        /// <summary>When the allowance will be whole again.</summary>
        long wholeAt;

        public Merger(Action<int, Bytes> send) { this.send = send; }

        public void Send(int op, Bytes data, TimeSpan now)
        {
            if (!newest.ContainsKey(op)) newest[op] = new Bytes();
            newest[op].CopyFrom(data);
            if (!held.Contains(op)) held.Add(op);
            Release(now);
        }

        /// <summary>Sends what the limit now allows.</summary>
        public void Release(TimeSpan now)
        {
            while (held.Count > 0 && wholeAt - now.Ticks <= (Burst - 1) * IntervalTicks)
            {
                wholeAt = Math.Max(wholeAt, now.Ticks) + IntervalTicks;
                SendOldest();
            }
        }

        public void Flush()
        {
            while (held.Count > 0) SendOldest();
        }

        void SendOldest()
        {
            send(held[0], newest[held[0]]);
            held.RemoveAt(0);
        }
    }
}
