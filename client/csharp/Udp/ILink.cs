using System;

namespace Douki.Udp
{
    /// <summary>A player's end of the stream that a ticket begins. Any thread may call it. Dispose it while Nakama's socket is open.</summary>
    internal interface ILink : IDisposable
    {
        bool OnUdp { get; }

        /// <summary>Whether the server has said its farewell.</summary>
        bool IsOver { get; }

        /// <summary>Why the link is of no more use, or null.</summary>
        string Error { get; }

        bool Send(int op, byte[] buffer, int offset, int count);

        /// <summary>Takes a tunnel message from either socket, and delivers what that completes.</summary>
        void FromSocket(byte[] buffer, int offset, int count);

        /// <summary>Follows the tunnel's move to the other socket.</summary>
        void Retunnel();

        /// <summary>Does what is due, in a link that has no thread to do so.</summary>
        void Update();
    }
}
