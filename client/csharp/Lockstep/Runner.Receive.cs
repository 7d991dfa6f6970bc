using System;
using Douki.Wire;

namespace Douki
{
    public sealed partial class Runner
    {
        // Keeps a frame short; the rest wait for the next.
        private const int MaxEventsPerUpdate = 1024;

        private void Receive()
        {
            for (int i = 0; i < MaxEventsPerUpdate && last == null && !turns.IsFull; i++)
            {
                object next = session.Poll();
                if (next == null) return;
                Handle(next);
            }
        }

        // Passes on to the game all that is not the runner's own traffic.
        private void Handle(object next)
        {
            if (next is Turn turn) TurnCame(turn);
            else if (next is Pong pong && pong.Id >= RoundTrip.PingMark) PongCame(pong);
            else if (next is Start) Started((Start)Pass(next));
            else if (next is GameSnapshot) Restore((GameSnapshot)Pass(next));
            else if (next is SnapshotWanted wanted) voucher.Wanted(wanted.Turn, now);
            else if (next is StateWanted evidence) voucher.StateWanted(evidence.Turn, now);
            else if (next is Desync) DesyncCame((Desync)Pass(next));
            else if (next is Refusal refusal) RefusalCame(refusal);
            else if (next is Status status) StatusCame(status);
            else if (next is End) EndCame(next);
            else Pass(next);
        }

        private object Pass(object next)
        {
            object copy = copies.Of(next);
            events.Add(copy);
            return copy;
        }

        private void Started(Start start)
        {
            game = new Rollback(begin(start) ?? throw new InvalidOperationException("the function that makes the game gave null"), rollback);
            initial.CopyFrom(game.State());
            head.At = now;
            inputs.Started(now);
            if (from != null) Restore(from);
        }

        private void TurnCame(Turn turn)
        {
            RequireStart();
            turns.Add(turn);
            head.WentOut(turn.Number, now);
            inputs.Settle(turn, now);
        }

        private void Restore(GameSnapshot snapshot)
        {
            RequireStart();
            Bytes state = snapshot.Turn == 0 ? initial : States.Of(snapshot.State);
            ops.Skip(snapshot.Turn);
            head.WentOut(snapshot.Turn, now);
            turns.Clear();
            repairer.Restored(snapshot.Turn, state, now);
            game.Restore(snapshot.Turn, state);
        }

        private void RequireStart()
        {
            if (game == null) throw new InvalidOperationException("a turn came before Start: give the match to the Runner before taking its events");
        }

        private void PongCame(Pong pong)
        {
            // While catching up, an answer waits behind the turns, and while idle for the next update. Neither says much about the link.
            if (turns.Count <= terms.LevelTurns && !idle) trip.Answered(pong, now);
            head.WentOut(pong.Turn, now);
        }

        private void DesyncCame(Desync desync)
        {
            if (desync.Slots.Contains(Slot)) repairer.Named(desync, StateAt(desync.Turn), now);
        }

        private void RefusalCame(Refusal refusal)
        {
            voucher.Refused(refusal);
            repairer.Refused(refusal, now);
            if (refusal.OpCode == inputs.OpCode && !Stream.IsRemoval(refusal)) inputs.Refused(refusal, CatchingUp, now);
            else Pass(refusal);
        }

        private void EndCame(object end)
        {
            last = copies.Of(end);
            offline = true;
        }

        private void StatusCame(Status status)
        {
            offline = status.State != ConnectionState.Connected;
            if (status.State == ConnectionState.Closed) last = status;
            else events.Add(status);
            if (offline) return;
            head.Turn = Math.Max(head.Turn, session.Welcome.Turn);
            head.At = now;
            trip.Restart(now);
            repairer.Restart(now);
            voucher.Abort();
            inputs.Restart();
        }
    }
}
