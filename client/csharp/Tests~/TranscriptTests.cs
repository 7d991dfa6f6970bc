using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Douki;
using Douki.Wire;

/// <summary>Plays the files that every client must agree with. docs/clients.md has their format.</summary>
public static class TranscriptTests
{
    public static void EveryStepHasItsOutcomes()
    {
        var paths = Directory.GetFiles(Assert.RepositoryFile("client/transcripts"), "*.txt");
        Assert.True(paths.Length > 0, "there are transcripts");
        var differences = paths.SelectMany(Differences).ToList();
        Assert.True(differences.Count == 0, "the transcripts agree:\n" + string.Join("\n", differences));
    }

    static IEnumerable<string> Differences(string path)
    {
        var lines = File.ReadAllLines(path).Select(line => line.Split('|')[0].TrimEnd()).ToArray();
        Actor actor = null;
        for (int i = 0; i < lines.Length; i++)
        {
            if (lines[i].StartsWith("case ")) actor = new Actor();
            else if (actor != null && lines[i] != "" && char.IsLetter(lines[i][0]))
            {
                string want = string.Join("; ", lines.Skip(i + 1).TakeWhile(line => line.StartsWith(" ")).Select(line => line.Trim()));
                string got = string.Join("; ", actor.Take(lines[i].Split(' ')));
                if (got == want) continue;
                actor = null; // The rest of the case would only repeat the difference.
                yield return path + ":" + (i + 1) + "\n  got  " + got + "\n  want " + want;
            }
        }
    }

    static string ToHex(byte[] data) => data == null || data.Length == 0 ? "-" : BitConverter.ToString(data).Replace("-", "").ToLowerInvariant();

    static string ToHex(IMessage message)
    {
        var encoded = new Bytes();
        message.Encode(encoded);
        return ToHex(encoded.ToArray());
    }

    static byte[] FromHex(string word) => Enumerable.Range(0, word.Length / 2).Select(i => Convert.ToByte(word.Substring(2 * i, 2), 16)).ToArray();

    static T Decoded<T>(T message, string hex) where T : IMessage
    {
        var data = FromHex(hex);
        Assert.True(message.Decode(data, 0, data.Length), hex + " is a message");
        return message;
    }

    static string OutcomeOf(object e)
    {
        if (e is GameSnapshot snapshot) return "snapshot " + snapshot.Turn + " " + ToHex(snapshot.State);
        if (e is Lost lost) return "lost " + lost.Message.ClientOp + " " + ToHex(lost.Message);
        if (e is Fault) return "fault";
        if (e is Status status) return "status " + status.State.ToString().ToLowerInvariant();
        if (e is Dropped dropped) return "dropped " + dropped.Error.Code + " " + string.Join(" ", dropped.Ops.Select(op => ToHex(op)));
        if (e is Repair repair)
            return string.Join(" ", "repair", repair.Outcome.ToString().ToLowerInvariant(), repair.Desync.Turn, ToHex(repair.Before), ToHex(repair.After));
        return "event " + e.GetType().Name + " " + ToHex((IMessage)e);
    }

    /// <summary>The transcripts' game.</summary>
    sealed class Game : IGame
    {
        public uint Total, Drift;

        public void Step(Turn turn)
        {
            Total += 1 + Drift;
            foreach (var input in turn.Inputs)
                foreach (byte value in input.Ops.SelectMany(op => op.ToArray())) Total = Total * 31 + input.Slot + value;
        }

        public void Save(Bytes state) => state.Set(FromHex(Total.ToString("x8")));

        public void Load(Bytes state) => Total = Convert.ToUInt32(ToHex(state.ToArray()), 16);
    }

    /// <summary>One case's client: a stream, and perhaps a runner that takes its events.</summary>
    sealed class Actor : ISession, IRecap
    {
        readonly Pending pending = new Pending();
        readonly Game game = new Game();
        readonly Queue<object> inbox = new Queue<object>();
        readonly List<string> events = new List<string>(), sent = new List<string>(), rest = new List<string>();
        Douki.Stream stream;
        Runner runner;
        byte[] held;
        bool offline, throws;
        WorldView view;

        public Actor() { From(1); }

        public Welcome Welcome { get; private set; }

        public object[] Recap() => stream.View.Recap();

        public object Poll() => inbox.Count > 0 ? inbox.Dequeue() : null;

        public bool Send(IMessage message)
        {
            if (!offline) sent.Add("sent " + message.ClientOp + " " + ToHex(message));
            return !offline;
        }

        /// <summary>Takes a step, and gives its outcomes.</summary>
        public IEnumerable<string> Take(string[] words)
        {
            foreach (var outcomes in new[] { events, sent, rest }) outcomes.Clear();
            switch (words[0])
            {
                case "from": From(uint.Parse(words[1])); break;
                case "connect": Connect(Decoded(new Welcome(), words[1])); break;
                case "disconnect":
                    offline = true;
                    Emit(new Status { State = ConnectionState.Reconnecting });
                    break;
                case "receive": Receive(int.Parse(words[1]), FromHex(words[2])); break;
                case "send": GameSends(int.Parse(words[1]), words[2]); break;
                case "second":
                    if (pending.Receipts.Ping(false)) Send(new Ping { Id = Douki.Stream.KeepAliveId });
                    pending.Unconfirmed(message => Send(message));
                    break;
                case "view": rest.AddRange(stream.View.List().Select(entity => "entity " + ToHex(entity))); break;
                case "runner": StartRunner(words.Skip(1)); break;
                case "update": Update(TimeSpan.FromMilliseconds(int.Parse(words[1]))); break;
                case "queue":
                    try { runner.Queue(FromHex(words[1])); }
                    catch (DoukiException) { rest.Add("refused"); }
                    break;
                case "hold": held = words[1] == "-" ? null : FromHex(words[1]); break;
                case "rollback": runner.Rollback = uint.Parse(words[1]); break;
                case "corrupt": game.Drift = uint.Parse(words[1]); break;
                case "throw": throws = true; break;
                case "worldview":
                    view = new WorldView(this);
                    view.Entered += entity => events.Add("entered " + entity.Id);
                    view.Left += entity => events.Add("left " + entity.Id);
                    break;
                case "frame":
                    foreach (var e in view.Update(TimeSpan.FromMilliseconds(int.Parse(words[1]))))
                        rest.Add("drawn " + string.Join(" ", new[] { e.Id, e.Position.X, e.Position.Y, e.Z, e.Yaw }.Select(value => (long)Math.Floor(value + 0.5))));
                    break;
                case "steer": view.Steer(Number(words[1]), Number(words[2])); break;
                case "step": view.Step(Number(words[1]), Number(words[2])); break;
                case "face": view.Face(ushort.Parse(words[1])); break;
                case "height": view.SetHeight(int.Parse(words[1])); break;
                default: throw new FormatException(words[0] + " is not a step");
            }
            return events.Concat(sent).Concat(rest);
        }

        void From(uint turn) => stream = new Douki.Stream(turn, Emit, last => Send(new Ack { Turn = last }));

        void Emit(object e)
        {
            if (!pending.Observe(e)) return;
            if (runner == null && view == null) events.Add(OutcomeOf(e));
            // The stream will use its message again before the runner takes it.
            else if (e is IMessage message) inbox.Enqueue(Decoded((IMessage)Activator.CreateInstance(e.GetType()), ToHex(message)));
            else inbox.Enqueue(e);
        }

        void Connect(Welcome welcome)
        {
            bool wasOffline = offline;
            Welcome = welcome;
            offline = false;
            stream.Welcomed(welcome);
            pending.Receipts.Restart(welcome.EventsHeard ?? 0, Emit);
            pending.Reconnected(message => Send(message));
            if (wasOffline) Emit(new Status { State = ConnectionState.Connected });
        }

        void Receive(int op, byte[] data)
        {
            var error = stream.Receive(op, data, 0, data.Length);
            if (error == null) return;
            if (error.Travel != null) stream.Depart(error.Travel);
            rest.Add("stop " + (error.Travel != null ? "travel" : error.Cause == Cause.Over ? "over" : error.Cause == Cause.Shutdown ? "shutdown" : error.Code));
        }

        void GameSends(int op, string hex)
        {
            IMessage[] kinds = { new Ready(), new Result(), new Draw(), new Pick(), new Move(), new Steer(), new ClientEvent(), new SetState(), new Follow(), new Hit(), new Command(), new Pause() };
            var message = Decoded(kinds.Single(kind => kind.ClientOp == op), hex);
            pending.Keep(message);
            if (!offline) pending.Receipts.Sent(message);
        }

        void StartRunner(IEnumerable<string> settings)
        {
            var options = new RunnerOptions();
            foreach (var setting in settings.Select(word => word.Split('=')))
            {
                switch (setting[0])
                {
                    case "rollback": options.Rollback = uint.Parse(setting[1]); break;
                    case "steps": options.StepsPerUpdate = uint.Parse(setting[1]); break;
                    case "repeat": options.RepeatOps = true; break;
                    case "held": options.Input = turn => { MayThrow(); return held; }; break;
                    case "confirmed": options.Confirmed = (turn, state) => { rest.Add("confirmed " + turn.Number + " " + ToHex(state.ToArray())); MayThrow(); }; break;
                    default: throw new FormatException(setting[0] + " is not a runner's setting");
                }
            }
            runner = new Runner(this, start => { game.Total = start.Seed; return game; }, options);
        }

        static double Number(string word) => double.Parse(word, System.Globalization.CultureInfo.InvariantCulture);

        void MayThrow()
        {
            if (!throws) return;
            throws = false;
            throw new ApplicationException("the game's own bug");
        }

        void Update(TimeSpan now)
        {
            try { events.AddRange(runner.Update(now).Select(OutcomeOf)); }
            catch (ApplicationException)
            {
                rest.Add("threw");
                return;
            }
            var p = runner.Progress;
            rest.Add($"game {game.Total:x8} confirmed={p.Confirmed} shown={p.Shown} behind={p.Behind} rollbacks={p.Rollbacks} delay={runner.InputDelay}");
            if (p.MissedInputs > 0) rest.Add("missed " + p.MissedInputs);
        }
    }
}
