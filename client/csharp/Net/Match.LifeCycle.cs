using System;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    public sealed partial class Match
    {
        /// <summary>A connection's search for the next, while it still serves. The server lets the next take the seat over unseen.</summary>
        sealed class Handover
        {
            public readonly CancellationTokenSource Unwanted = new CancellationTokenSource();
            public Route Route;
            public Task<Connection> Next;
        }

        Handover handover;

        TimeSpan Elapsed => client.User.Nodes.Timing.Elapsed;

        internal void SetPaused(bool paused)
        {
            Send(new Pause { Paused = paused });
            if (paused || connection == null) return;
            silence.Doubt(Elapsed); // Phones cut the sockets of a game that is away, without a word.
            Ping(true);
        }

        /// <summary>Joins again. The connection ends when that has worked or failed.</summary>
        internal void ReplaceConnection()
        {
            if (connection == null || handover != null || options.NoReconnect) return;
            handover = new Handover { Route = NewRoute() };
            handover.Next = handover.Route.ConnectAwake(handover.Unwanted.Token);
        }

        void GiveUpHandover()
        {
            if (handover == null) return;
            handover.Unwanted.Cancel();
            handover.Route.Latest?.Dispose();
            Discard(handover.Next);
            handover = null;
        }
    }
}
