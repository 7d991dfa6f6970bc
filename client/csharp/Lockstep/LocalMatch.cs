using System;
using System.Collections.Generic;
using System.Security.Cryptography;
using Douki.Wire;

namespace Douki
{
    /// <summary>Describes a match with no server.</summary>
    public sealed class LocalOptions
    {
        /// <summary>The turns a second, up to 60; 10 if zero.</summary>
        public int TickRate;

        /// <summary>Start's seed.</summary>
        public uint Seed;

        /// <summary>They become Start's, with slots from 1 in this order. The first is the runner's. If there are none, that one plays alone.</summary>
        public IList<Player> Players;

        /// <summary>Is given each turn's number and an empty list, and adds the other slots' inputs: a bot's, or those of a second pad.</summary>
        public Action<uint, Repeated<SlotInput>> Others;
    }

    /// <summary>
    /// A lockstep match with no server, for practice, tutorials and tests. Give it to a <see cref="Runner"/> in place of a match.
    /// Its turns follow the time that the runner is given, and the player's Result ends it.
    /// </summary>
    public sealed class LocalMatch : ISession
    {
        private const int DefaultTickRate = 10, MaxTickRate = 60;

        // The most that one frame moves the match on, so that a suspended game finds it paused.
        private const long MaxFrame = 250 * Nanos.Millisecond;

        private readonly Action<uint, Repeated<SlotInput>> others;
        private readonly long interval;
        private readonly byte[] secret = new byte[32];
        private readonly Queue<object> events = new Queue<object>();
        private readonly List<Input> inputs = new List<Input>();
        private readonly List<uint> pings = new List<uint>();
        private readonly Turn unsorted = new Turn();
        private readonly SlotInput own = new SlotInput();
        private readonly List<SlotInput> sorted = new List<SlotInput>();
        private readonly Recycler<Input> spareInputs = new Recycler<Input>(() => new Input());
        private readonly Recycler<Turn> spareTurns = new Recycler<Turn>(() => new Turn());
        private readonly Recycler<Pong> sparePongs = new Recycler<Pong>(() => new Pong());
        private Turn next = new Turn { Number = 1 };
        private object polled;
        private uint draws;
        private bool running, over;
        private long last, waited;

        /// <summary>Starts one.</summary>
        public LocalMatch(LocalOptions options = null)
        {
            options = options ?? new LocalOptions();
            int rate = options.TickRate > 0 ? Math.Min(options.TickRate, MaxTickRate) : DefaultTickRate;
            interval = Nanos.Second / rate;
            others = options.Others;
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(secret);
            var start = new Start { Seed = options.Seed };
            start.Commitment.Set(Rng.Commitment(secret));
            foreach (Player player in options.Players ?? new Player[0]) start.Players.Add().CopyFrom(player);
            if (start.Players.Count == 0) start.Players.Add();
            for (int i = 0; i < start.Players.Count; i++) start.Players[i].Slot = (uint)i + 1;
            Welcome = new Welcome
            {
                Key = "local",
                Slot = 1,
                Label = "{\"douki\":1,\"key\":\"local\",\"status\":{\"phase\":\"running\"},\"tick_rate\":" + rate +
                    ",\"lockstep\":{\"mode\":\"optimistic\",\"lead_turns\":8,\"late_turns\":5,\"snapshot_turns\":0}}",
            };
            events.Enqueue(Welcome);
            events.Enqueue(start);
        }

        /// <summary>The runner's slot, and a label with the tick rate.</summary>
        public Welcome Welcome { get; }

        /// <summary>Gives the next event, which is good until the next call, or null if none is waiting.</summary>
        public object Poll()
        {
            if (polled is Turn turn) spareTurns.Give(turn);
            if (polled is Pong pong) sparePongs.Give(pong);
            return polled = events.Count > 0 ? events.Dequeue() : null;
        }

        /// <summary>
        /// Takes an Input, a Draw, a Ping or a Result. It ignores other messages, which need other players to mean anything.
        /// It gives false once the match is over, and for a Draw whose bound is 0.
        /// </summary>
        public bool Send(IMessage message)
        {
            if (over) return false;
            if (message is Draw draw) return AddDraw(draw);
            if (message is Ping ping) pings.Add(ping.Id);
            if (message is Result result) Finish(result);
            if (message is Input input)
            {
                Input copy = spareInputs.Take();
                copy.CopyFrom(input);
                inputs.Add(copy);
            }
            return true;
        }

        // This is how a runner lends its clock.
        internal void Advance(long now)
        {
            long elapsed = running ? Math.Max(now - last, 0) : 0;
            running = true;
            last = now;
            if (over) return;
            for (waited += Math.Min(elapsed, MaxFrame); waited >= interval; waited -= interval) Seal();
            foreach (uint id in pings)
            {
                Pong pong = sparePongs.Take();
                pong.Id = id;
                pong.Turn = next.Number - 1;
                pong.HeldMs = (uint)Math.Min(elapsed / Nanos.Millisecond + 1, uint.MaxValue);
                events.Enqueue(pong);
            }
            pings.Clear();
        }

        private bool AddDraw(Draw draw)
        {
            if (draw.Bound == 0) return false;
            Drawn drawn = next.Draws.Add();
            drawn.Index = ++draws;
            drawn.Slot = 1;
            drawn.Id = draw.Id;
            drawn.Bound = draw.Bound;
            drawn.Value = Rng.Drawn(secret, draws, draw.Bound);
            return true;
        }

        private void Finish(Result result)
        {
            over = true;
            var end = new End { Reason = "finished" };
            end.Result.CopyFrom(result.Data);
            end.Secret.Set(secret);
            events.Enqueue(end);
            events.Enqueue(new Status { State = ConnectionState.Closed });
        }

        private void Seal()
        {
            uint number = next.Number;
            GatherOwn(number);
            unsorted.Clear();
            others?.Invoke(number, unsorted.Inputs);
            sorted.Clear();
            Place(own);
            foreach (SlotInput input in unsorted.Inputs) Place(input);
            foreach (SlotInput input in sorted) next.Inputs.Add().CopyFrom(input);
            events.Enqueue(next);
            next = spareTurns.Take();
            next.Clear();
            next.Number = number + 1;
        }

        private void GatherOwn(uint turn)
        {
            own.Clear();
            own.Slot = 1;
            for (int i = 0; i < inputs.Count; i++)
            {
                Input input = inputs[i];
                if (input.Turn > turn) continue;
                if (input.Turn == turn || !input.Exact)
                {
                    foreach (Bytes op in input.Ops) own.Ops.Add().CopyFrom(op);
                }
                inputs.RemoveAt(i--);
                spareInputs.Give(input);
            }
        }

        private void Place(SlotInput input)
        {
            if (input.Ops.Count == 0) return;
            int index = sorted.Count;
            while (index > 0 && sorted[index - 1].Slot > input.Slot) index--;
            sorted.Insert(index, input);
        }
    }
}
