using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using Douki.Udp;
using Douki.Wire;

/// <summary>The link alone. internal/udp/csharp_test.go has it talk to the server's end, through loss.</summary>
public static class UdpTests
{
    static readonly byte[] Id = Encoding.ASCII.GetBytes("ticketid"), Secret = Encoding.ASCII.GetBytes("thirty-two bytes of test secret!");

    /// <summary>An endpoint, what it has sent, and a way to speak as its server.</summary>
    sealed class Rig
    {
        public readonly List<byte[]> Sent = new List<byte[]>();
        public readonly Endpoint End;
        readonly Seal server = new Seal(Id, Secret, "server");

        public Rig() { End = new Endpoint(Id, Secret, Seal.Cipher, (data, length) => Sent.Add(data.Take(length).ToArray())); }

        public byte[] Datagram(uint number, string packet)
        {
            byte[] data = Unhex(number.ToString("x8") + packet + new string('0', 32));
            server.Close(data, 4, data.Length - 16);
            return data;
        }

        public bool Receive(byte[] data, long now = 0) => End.Receive((byte[])data.Clone(), data.Length, now);
    }

    static string Hex(IEnumerable<byte> data) => string.Concat(data.Select(b => b.ToString("x2")));

    static byte[] Unhex(string text)
    {
        text = text.Replace(" ", "");
        return Enumerable.Range(0, text.Length / 2).Select(i => Convert.ToByte(text.Substring(2 * i, 2), 16)).ToArray();
    }

    static Ticket TicketTo(string address)
    {
        var ticket = new Ticket { Address = address, Cipher = Seal.Cipher };
        ticket.Id.Set(Id);
        ticket.Secret.Set(Secret);
        return ticket;
    }

    static void Ignore(int op, byte[] data, int offset, int count) { }

    public static void GivesTheKnownAnswersOfTheManual()
    {
        string[] manual = System.IO.File.ReadAllLines(Assert.RepositoryFile("docs/udp.md"));
        Func<string, string> known = name => manual.Last(line => line.StartsWith("// " + name)).Split(' ').Last();
        var rig = new Rig();
        rig.End.Transmit(0);
        Assert.Equal(known("ping"), Hex(rig.Sent[0]));
        Assert.True(rig.Receive(Unhex(known("challenge"))), "the challenge is taken");
        byte[] response = rig.Sent[1];
        Assert.True(new Seal(Id, Secret, "client").Open(response, 12, response.Length - 16), "the response is authentic");
        Assert.Equal("040000000100000000" + Hex(Encoding.ASCII.GetBytes("8 bytes!")), Hex(response.Skip(12).Take(17)));
        Assert.False(rig.End.OnUdp(0), "a challenge shows that UDP works");

        rig = new Rig();
        rig.End.Transmit(0);
        rig.End.Out.Push(20, new byte[] { 8, 1 }, 0, 2);
        var tunnelled = new byte[Tunnel.MaxMessageBytes];
        Assert.Equal(known("tunnel"), Hex(tunnelled.Take(rig.End.NextTunnel(0, tunnelled))));
        rig.Receive(rig.Datagram(1, "00 00000001 00000000"));
        rig.End.Transmit(0);
        Assert.Equal(known("chunk"), Hex(rig.Sent[1]));
    }

    public static void TakesOnlyANewAuthenticWellFormedDatagram()
    {
        var rig = new Rig();
        byte[] first = rig.Datagram(100, "00 00000000 00000000"), intact = rig.Datagram(101, "01 00000001 00000000 00000000 01026869");
        Assert.True(rig.Receive(first));
        var bad = new List<byte[]> { first, rig.Datagram(36, "00 00000001 00000000"), intact.Concat(new byte[1]).ToArray(), new byte[1201] };
        foreach (string packet in new[] { "00", "05", "02", "0300", "01" })
            bad.Add(rig.Datagram(102, packet + "00000001 00000000" + (packet == "00" ? "00" : "")));
        for (int i = 0; i < intact.Length; i++)
        {
            bad.Add(intact.Take(i).ToArray());
            bad.Add(intact.Select((b, at) => at == i ? (byte)(b ^ 1 << i % 8) : b).ToArray());
        }
        foreach (byte[] data in bad) Assert.False(rig.Receive(data) || rig.End.OnUdp(0), Hex(data) + " is taken");
        Assert.True(rig.Receive(intact) && rig.End.OnUdp(1199) && !rig.End.OnUdp(1200), "the real one proves the path for 1.2 s");
        Assert.Equal(4u, rig.End.In.Next);
        Assert.True(rig.Receive(rig.Datagram(38, "00 00000001 00000000")), "a straggler is taken");
    }

    public static void AMalformedKcpSegmentEndsTheLink()
    {
        const string rest = " 2000 00000000 00000000 00000000 ";
        foreach (string segment in new[] { "01", "02000000 5100" + rest + "00000000", "01000000 5101" + rest + "00000000",
            "01000000 5000" + rest + "00000000", "01000000 5100" + rest + "ffffffff" })
        {
            var rig = new Rig();
            rig.Receive(rig.Datagram(1, "02 00000001 00000000" + segment));
            Assert.Equal("the server sent a malformed KCP segment", rig.End.Error, segment);
        }
    }

    public static void TunnelsAgainWhatIsNotAcknowledged()
    {
        var end = new Rig().End;
        var message = new byte[Tunnel.MaxMessageBytes];
        end.Out.Push(1, new byte[3], 0, 3);
        Assert.Equal("14 0 0 14", string.Join(" ", new long[] { 0, 0, 999, 1000 }.Select(now => end.NextTunnel(now, message))));
        end.ReceiveTunnel(Unhex("00 00000005 00000000"), 0, 9, 1001);
        Assert.Equal(0, end.NextTunnel(5000, message) + end.Farewell(message));
    }

    public static void ABadStreamFailsTheLinkAndThrowsNothing()
    {
        var cases = new Dictionary<string, string>
        {
            { "010203", "malformed tunnel" }, { "02 00000000 00000000", "malformed tunnel" },
            { "00 00000000 00000000 01 81808004", "8388609 bytes" }, { "00 00000000 00000000 ffffffffffffffffffffff", "not two varints" },
        };
        foreach (var bad in cases)
        {
            using (var link = new UdpLink(TicketTo("no port"), Ignore, (op, data, offset, count) => Assert.True(false, "nothing is delivered")))
            {
                link.FromSocket(Unhex(bad.Key), 0, Unhex(bad.Key).Length);
                Assert.True(link.Error.Contains(bad.Value), link.Error);
                Assert.False(link.Send(1, Id, 0, 1), "Send succeeds");
            }
        }
        Assert.Throws<ArgumentException>(() => new UdpLink(new Ticket(), Ignore, Ignore));
        Assert.Throws<ArgumentException>(() => new UdpLink(new Ticket { Address = "no port" }, Ignore, Ignore));
    }

    public static void SendAllocatesNothingAndRefusesWhatIsTooLarge()
    {
        using (var link = new UdpLink(TicketTo("no port"), Ignore, Ignore))
        {
            Assert.False(link.Send(1, new byte[4097], 0, 4097), "a large message is sent");
            Assert.Equal(0L, Assert.Allocated(200, () => Assert.True(link.Send(1, Id, 0, 8) && !link.OnUdp)));
        }
    }

    public static void DisposeTunnelsTheRestAndLeavesNoThreadOrSocket()
    {
        using (var server = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0)))
        {
            server.Client.ReceiveTimeout = 20000;
            Thread tunneller = null, reader = null;
            int bytes = 0, lastFlags = 0;
            var delivered = new ManualResetEventSlim();
            var link = new UdpLink(TicketTo(server.Client.LocalEndPoint.ToString()),
                (op, data, offset, count) =>
                {
                    tunneller = Thread.CurrentThread;
                    bytes = (int)Endian.Big(data, offset + 5) + count - 9;
                    lastFlags = data[offset];
                },
                (op, data, offset, count) =>
                {
                    reader = Thread.CurrentThread;
                    delivered.Set();
                });
            IPEndPoint client = null;
            server.Receive(ref client);
            byte[] hello = new Rig().Datagram(1, "01 00000001 00000000 00000000 01026869");
            server.Send(hello, hello.Length, client);
            Assert.True(delivered.Wait(20000), "the message is delivered");
            for (int i = 0; i < 10; i++) link.Send(1, new byte[4000], 0, 4000);

            link.Dispose();
            link.Dispose();
            Assert.True(reader.Join(20000) && tunneller.Join(20000), "the threads have ended");
            Assert.Equal("40030 1", bytes + " " + lastFlags, "the bytes tunnelled, and the last flags");
            new UdpClient(client).Close(); // This throws while the port is taken.
            Assert.False(link.Send(1, Id, 0, 1) || link.OnUdp, "the link is still in use");
        }
    }
}
