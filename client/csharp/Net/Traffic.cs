using System.Threading;

namespace Douki
{
    /// <summary>Counts the bytes of the messages on a match's sockets, and of the messages that went by UDP. Framing is left out.</summary>
    public sealed class Traffic
    {
        long sent, received;

        /// <summary>Bytes to the server so far.</summary>
        public long Sent => Interlocked.Read(ref sent);

        /// <summary>Bytes from the server so far.</summary>
        public long Received => Interlocked.Read(ref received);

        internal void CountSent(int bytes) => Interlocked.Add(ref sent, bytes);

        internal void CountReceived(int bytes) => Interlocked.Add(ref received, bytes);
    }
}
