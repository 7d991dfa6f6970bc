using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>A worker's side of one match.</summary>
    internal sealed class Judging
    {
        // The longest that it plays on without a checksum, which is how the server knows that it lives.
        private const long ProgressInterval = Nanos.Second;

        // How far back a referee that is catching up still checks the players' checksums.
        private const long CheckedHistory = 10 * Nanos.Second;

        private readonly ISession session;
        private readonly Func<Start, string, IReferee> newReferee;
        private readonly Voucher voucher;
        private JudgedGame game; // Null before Start.
        private uint reported;
        private long reportedAt;

        public Judging(ISession session, Func<Start, string, IReferee> newReferee)
        {
            this.session = session;
            this.newReferee = newReferee;
            voucher = new Voucher(session);
        }

        /// <summary>Null until the match has closed.</summary>
        public Status Closed { get; private set; }

        /// <summary>Handles one event, and sends what is due. It gives false if no event was waiting.</summary>
        public bool Step(long now)
        {
            object next = session.Poll();
            if (next is Status status && status.State == ConnectionState.Closed) Closed = status;
            else if (game?.Result == null) Handle(next, now);
            if (game != null && game.Played != reported && now - reportedAt >= ProgressInterval) Report(now);
            voucher.Send(now);
            return next != null;
        }

        private void Handle(object next, long now)
        {
            if (next is Start start) game = new JudgedGame(newReferee, start, session.Welcome.Label);
            if (game == null) return;
            if (next is GameSnapshot snapshot && snapshot.Turn > 0) game.Load(snapshot);
            if (next is Turn turn) Play(turn, now);
            if (next is SnapshotWanted wanted) voucher.Wanted(wanted.Turn, now);
            if (next is StateWanted evidence) voucher.StateWanted(evidence.Turn, now);
            if (game.Result == null) return;
            var result = new Result();
            result.Data.Set(game.Result);
            foreach (uint place in game.Places) result.Places.Add(place);
            session.Send(result);
        }

        private void Play(Turn turn, long now)
        {
            game.Play(turn);
            uint head = session.Welcome.Turn, age = head - Math.Min(head, game.Played);
            if (game.Played % game.Terms.ChecksumEvery == 0 && age <= game.Terms.TurnsIn(CheckedHistory)) Report(now);
            if (!game.Terms.Vouches(game.Played, age)) return;
            Bytes state = game.Save();
            if (Voucher.Fits(state)) voucher.Vouch(game.Played, state);
        }

        private void Report(long now)
        {
            reportedAt = now;
            reported = game.Played;
            voucher.Check(reported, game.Save());
        }
    }
}
