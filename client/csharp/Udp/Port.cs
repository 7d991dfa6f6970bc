using System;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Douki.Udp
{
    /// <summary>The UDP socket. It is not connected, so it follows the machine from one network to the next.</summary>
    internal sealed class Port : IDisposable
    {
        private const int BufferBytes = 256 << 10; // Room for a whole window of KCP.

        private readonly Socket socket;
        private readonly IPEndPoint server;
        private volatile bool closed;

        private Port(Socket socket, IPEndPoint server)
        {
            this.socket = socket;
            this.server = server;
        }

        /// <summary>Gives null for a host:port that does not resolve or cannot be reached, which is one more way to be blocked.</summary>
        public static Port Open(string address)
        {
            Socket socket = null;
            try
            {
                IPEndPoint server = Resolve(address);
                if (server == null) return null;
                socket = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp) { ReceiveBufferSize = BufferBytes };
                IPAddress local = server.AddressFamily == AddressFamily.InterNetwork ? IPAddress.Any : IPAddress.IPv6Any;
                if (server.Address.Equals(IPAddress.Loopback) || server.Address.Equals(IPAddress.IPv6Loopback)) local = server.Address;
                socket.Bind(new IPEndPoint(local, 0));
                return new Port(socket, server);
            }
            catch (Exception e) when (e is SocketException || e is ArgumentException || e is NotSupportedException)
            {
                socket?.Dispose();
                return null;
            }
        }

        /// <summary>A datagram that the system refuses is as good as lost on the way.</summary>
        public void Send(byte[] datagram, int length)
        {
            try
            {
                socket.SendTo(datagram, 0, length, SocketFlags.None, server);
            }
            catch (Exception e) when (e is SocketException || e is ObjectDisposedException)
            {
            }
        }

        /// <summary>Waits for a datagram from any address, and gives its length, or 0 after a failure.</summary>
        public int Receive(byte[] buffer)
        {
            try
            {
                return socket.Receive(buffer);
            }
            catch (Exception e) when (e is SocketException || e is ObjectDisposedException)
            {
                if (!closed) Thread.Sleep(1); // Some systems report a refused datagram here; do not spin.
                return 0;
            }
        }

        /// <summary>Ends a Receive that is waiting.</summary>
        public void Dispose()
        {
            closed = true;
            socket.Dispose();
        }

        private static IPEndPoint Resolve(string address)
        {
            int colon = address.LastIndexOf(':');
            ushort number;
            if (colon < 1 || !ushort.TryParse(address.Substring(colon + 1), NumberStyles.None, CultureInfo.InvariantCulture, out number)) return null;
            IPAddress[] found = Dns.GetHostAddresses(address.Substring(0, colon).Trim('[', ']'));
            if (found.Length == 0) return null;
            return new IPEndPoint(Array.Find(found, one => one.AddressFamily == AddressFamily.InterNetwork) ?? found[0], number);
        }
    }
}
