using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// Numbers a player's commands, and holds each until it is answered. It does no I/O.
    /// Its times go by the wall clock, which runs on while a device sleeps.
    /// </summary>
    internal sealed class OpenCommands
    {
        public const int MaxBytes = 2048;
        /// <summary>How far a command's seq may be past its answered.</summary>
        const uint MaxOpen = 32;
        /// <summary>How long a command waits for its reply before it goes again, since Nakama can drop a message in silence.</summary>
        static readonly TimeSpan ResendAfter = TimeSpan.FromSeconds(1);
        /// <summary>How long after first sending a command the client may rely on the match to know of it.</summary>
        public static readonly TimeSpan Memory = TimeSpan.FromMinutes(5);

        sealed class Open
        {
            public Command Command;
            public readonly TaskCompletionSource<byte[]> Reply = new TaskCompletionSource<byte[]>();
            // SentAt is unset again on each new connection.
            public DateTime? FirstSentAt, SentAt;
        }

        readonly List<Open> open = new List<Open>();
        readonly Queue<Action> outcomes = new Queue<Action>();
        uint last;
        // Those up to settled can no longer be undone, or have been.
        uint settled;
        DateTime repliedAt;
        string barred;

        public string Token { get; } = Guid.NewGuid().ToString("N");

        /// <summary>The seq up to which every command has its outcome.</summary>
        uint Answered => open.Count == 0 ? last : open[0].Command.Seq.Value - 1;

        public Task<byte[]> Add(Command command)
        {
            if (barred != null) return Task.FromException<byte[]>(new DoukiException("not_run", barred));
            command.Seq = ++last;
            open.Add(new Open { Command = command });
            return open[open.Count - 1].Reply.Task;
        }

        /// <summary>Writes those that are due, in order.</summary>
        public void Send(Action<IMessage> write, DateTime now)
        {
            foreach (var next in open)
            {
                if (next.Command.Seq - Answered > MaxOpen) return;
                if (next.SentAt.HasValue && (now - next.SentAt.Value).Duration() < ResendAfter) continue;
                next.FirstSentAt = next.FirstSentAt ?? now;
                next.SentAt = now;
                next.Command.Answered = Answered;
                write(next.Command);
            }
        }

        public void Take(Reply reply, DateTime now)
        {
            SettleOld(now);
            var answered = open.Find(one => one.Command.Seq == reply.Seq);
            if (!open.Remove(answered)) return;
            repliedAt = now;
            byte[] data = reply.Data.ToArray();
            if (reply.Code == null) outcomes.Enqueue(() => answered.Reply.SetResult(data));
            else Fail(answered, reply.Code, reply.Error);
        }

        /// <summary>Has every open command sent again, and counts the answered ones that the match no longer has.</summary>
        public uint Welcomed(Welcome welcome, DateTime now)
        {
            barred = null;
            if (!welcome.LastCommand.HasValue) Bar("this server does not number commands");
            if (open.Exists(one => now - one.FirstSentAt >= Memory)) Abandon("the match was out of reach for too long", null);
            foreach (var one in open) one.SentAt = null;
            SettleOld(now);
            uint known = Math.Max(welcome.LastCommand ?? 0, settled);
            return known < Answered ? (settled = Answered) - known : 0;
        }

        /// <summary>Fails every open command, and those that follow.</summary>
        public void Bar(string why) => Abandon(barred = why, null);

        /// <summary>Fails every open command. Those up to taken, or all with no taken, may have run.</summary>
        public void Abandon(string why, uint? taken)
        {
            foreach (var one in open) Fail(one, one.FirstSentAt.HasValue && one.Command.Seq <= (taken ?? last) ? "unknown" : "not_run", why);
            open.Clear();
            settled = last;
        }

        /// <summary>Completes the tasks that have their outcome. The game's own code may run in it, so call it between messages.</summary>
        public void Complete()
        {
            while (outcomes.Count > 0) outcomes.Dequeue()();
        }

        void Fail(Open one, string code, string why) => outcomes.Enqueue(() => one.Reply.SetException(new DoukiException(code, why)));

        /// <summary>Tells a match that has forgotten old commands from one that has lost them.</summary>
        void SettleOld(DateTime now)
        {
            if (now - repliedAt >= Memory) settled = Answered;
        }
    }
}
