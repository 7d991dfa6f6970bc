using System;
using Douki.Udp;
using Douki.Wire;

// A UdpLink whose Nakama socket is standard input and output, a tunnel message on each line. The arguments are a ticket.
// It sends back each message of op code 1, in parts that are small enough, and answers op code 2 with whether it is on UDP.
public static class Echo
{
    static UdpLink link;

    public static void Main(string[] args)
    {
        var ticket = new Ticket { Address = args[0], Cipher = args[3] };
        ticket.Id.Set(Convert.FromBase64String(args[1]));
        ticket.Secret.Set(Convert.FromBase64String(args[2]));
        link = new UdpLink(ticket, (op, data, offset, count) => Console.WriteLine(Convert.ToBase64String(data, offset, count)), Answer);
        for (string line; (line = Console.ReadLine()) != null;)
        {
            byte[] data = Convert.FromBase64String(line);
            link.FromSocket(data, 0, data.Length);
        }
        link.Dispose();
    }

    static void Answer(int op, byte[] data, int offset, int count)
    {
        if (op == 2) link.Send(op, new[] { (byte)(link.OnUdp ? 1 : 0) }, 0, 1);
        for (int at = 0; op == 1 && at < count; at += 4096) link.Send(op, data, offset + at, Math.Min(4096, count - at));
    }
}
