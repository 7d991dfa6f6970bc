using System;

namespace Douki.Udp
{
    /// <summary>
    /// The client's end of a link, as a state machine with no sockets, threads or clock. Messages, datagrams and tunnel messages
    /// change its state; Transmit and NextTunnel then send what is owed, and Due says when to call them again.
    /// </summary>
    internal sealed class Endpoint : IDisposable
    {
        private const byte Ping = 0, Chunk = 1, Segments = 2, Challenge = 3, Response = 4, Lossy = 0x80;

        public readonly SendQueue Out = new SendQueue();
        public readonly Inbox In = new Inbox();

        private readonly Tunnel tunnel;
        private readonly Seal sealing, opening; // Null if the ticket's cipher is another, which leaves the tunnel.
        private readonly ReplayWindow window = new ReplayWindow();
        private readonly Action<byte[], int> emit;
        private readonly byte[] datagram = new byte[Limits.MaxDatagramBytes], scratch = new byte[Limits.OffsetBytes + Limits.MaxRepeatBytes];
        private Kcp kcp; // Null until either end needs it.
        private string error;

        private long now;
        private uint sent, echo, acked; // The last number used, the highest that the server has heard, and the last ack sent.
        private long worksUntil;        // The server has heard us lately, so both directions are open.
        private long gapUntil, lossyUntil; // One of its datagrams went missing lately; so did another.
        private bool peerLossy;
        private long speakAt, repeatAt; // When a datagram is owed, and when the send queue goes out again.
        private long stallAt = Limits.Never, avoidUntil, penalty;

        /// <summary>Datagrams go to emit, with their lengths, and are valid only during that call.</summary>
        public Endpoint(byte[] id, byte[] secret, string cipher, Action<byte[], int> emit)
        {
            if (id.Length != Limits.IdBytes || secret.Length != Limits.SecretBytes)
                throw new ArgumentException("the ticket's id and secret have " + id.Length + " and " + secret.Length + " bytes; they must have 8 and 32");
            this.emit = emit;
            tunnel = new Tunnel(Out, In);
            id.CopyTo(datagram, 0);
            if (cipher != Seal.Cipher) return;
            sealing = new Seal(id, secret, "client");
            opening = new Seal(id, secret, "server");
        }

        public bool HasCipher => sealing != null;

        public bool PeerClosed { get; private set; }

        /// <summary>How the server broke the protocol, after which it is no longer listened to; or null.</summary>
        public string Error => error ?? In.Error;

        private bool HasStalled => penalty > 0;

        public bool OnUdp(long time) => time < worksUntil && time >= avoidUntil && !PeerClosed;

        /// <summary>Takes a datagram, which it overwrites, and says whether it was the server's and new.</summary>
        public bool Receive(byte[] data, int length, long time)
        {
            const int body = Limits.NumberBytes, content = body + Limits.PacketHeaderBytes;
            int end = length - Limits.TagBytes;
            if (!HasCipher || PeerClosed || Error != null || end < content || length > Limits.MaxDatagramBytes) return false;
            uint number = Endian.Big(data, 0);
            if (!window.IsNew(number) || !opening.Open(data, body, end)) return false;
            int kind = data[body] & ~Lossy;
            if (!IsWellFormed(kind, end - content)) return false;

            now = time;
            if (number > window.Highest && number - window.Highest > 1) NoteGap();
            window.Remember(number);
            if (kind != Challenge) Hear(Endian.Big(data, body + 1), (data[body] & Lossy) != 0);
            Acknowledged(Endian.Big(data, body + 5));
            if (kind == Challenge) Speak(Response, data, content, Limits.TokenBytes);
            else if (kind == Chunk) Accept(data, content, end - content);
            else if (kind == Segments && !NeedKcp().Input(data, content, end, now)) error = "the server sent a malformed KCP segment";
            return true;
        }

        /// <summary>Takes the payload of a tunnel message.</summary>
        public void ReceiveTunnel(byte[] data, int offset, int count, long time)
        {
            if (!Tunnel.IsWellFormed(data, offset, count))
            {
                error = Tunnel.Malformed;
                return;
            }
            now = time;
            Acknowledged(Endian.Big(data, offset + 1));
            Accept(data, offset + Tunnel.HeaderBytes, count - Tunnel.HeaderBytes);
            PeerClosed |= data[offset] == Tunnel.Closed;
        }

        /// <summary>Sends the datagrams that are due. A client never gives up, and that is how a blocked path is found again.</summary>
        public void Transmit(long time)
        {
            if (PeerClosed || !HasCipher) return;
            now = time;
            WatchForStall();
            Carrier carrier = CarrierAt(now);
            if (carrier == Carrier.Kcp) NeedKcp().Feed(Out);
            if (kcp != null && carrier != Carrier.Tunnel && !HasStalled) kcp.Update(now);
            if (carrier == Carrier.Repeat && Out.Size > 0) Repeat();
            else if (now >= speakAt) Speak(Ping, scratch, 0, 0);
        }

        public void Retunnel() => tunnel.Restart();

        /// <summary>Says whether NextTunnel has a message.</summary>
        public bool TunnelDue(long time) => !PeerClosed && tunnel.IsDue(CarrierAt(time) == Carrier.Tunnel, time >= worksUntil, time);

        /// <summary>Writes the next message for the socket and gives its length, or 0.</summary>
        public int NextTunnel(long time, byte[] to) => PeerClosed ? 0 : tunnel.Next(CarrierAt(time) == Carrier.Tunnel, time >= worksUntil, time, to);

        /// <summary>Is NextTunnel for an end that is stopping. With nothing to add it says nothing: Nakama hangs up on one who writes to a match it has left.</summary>
        public int Farewell(byte[] to) => PeerClosed ? 0 : tunnel.Farewell(to);

        /// <summary>The first moment after time at which there may be something to send, if nothing else happens.</summary>
        public long Due(long time)
        {
            long first = Limits.Never;
            Consider(ref first, speakAt, time);
            Consider(ref first, stallAt, time);
            Consider(ref first, worksUntil, time);
            Consider(ref first, tunnel.AckAt, time);
            Consider(ref first, tunnel.RetryAt, time);
            if (Out.Size > 0) Consider(ref first, repeatAt, time);
            if (kcp != null) Consider(ref first, kcp.Due, time);
            return first;
        }

        public void Dispose()
        {
            sealing?.Dispose();
            opening?.Dispose();
        }

        private static void Consider(ref long first, long at, long time)
        {
            if (at > time && at < first) first = at;
        }

        private static bool IsWellFormed(int kind, int size)
        {
            switch (kind)
            {
                case Ping: return size == 0;
                case Chunk: return size >= Limits.OffsetBytes;
                case Segments: return size > 0;
                default: return kind <= Response && size == Limits.TokenBytes;
            }
        }

        private Kcp NeedKcp() => kcp ?? (kcp = new Kcp(Accept, (data, offset, count) => Speak(Segments, data, offset, count)));

        // One gap may be mere reordering.
        private void NoteGap()
        {
            if (now < gapUntil) lossyUntil = now + Limits.LossMemory;
            gapUntil = now + Limits.LossMemory;
        }

        private void Hear(uint heard, bool lossy)
        {
            peerLossy = lossy;
            if (heard <= echo) return;
            echo = heard;
            worksUntil = now + Limits.BlockedAfter;
        }

        private void Acknowledged(uint ack)
        {
            if (Out.Acknowledge(ack)) stallAt = tunnel.RetryAt = Limits.Never;
        }

        // An ack is owed even for bytes that are not new, since the last may have been lost.
        private void Accept(byte[] chunk, int offset, int count)
        {
            if (Error != null || count == Limits.OffsetBytes) return;
            In.Accept(chunk, offset, count);
            speakAt = Endian.Minus(In.Next, acked) >= Limits.PromptAckBytes ? now : Math.Min(speakAt, now + Limits.AckDelay);
        }

        // After a stall, large datagrams stay off the path for good, since each new trial would freeze play again.
        private Carrier CarrierAt(long time)
        {
            if (!OnUdp(time) || Out.Size > (HasStalled ? Limits.MaxSmallBytes : Limits.MaxBulkBytes)) return Carrier.Tunnel;
            return Out.Size > Limits.MaxRepeatBytes ? Carrier.Kcp : Carrier.Repeat;
        }

        // This catches a path that answers and yet moves nothing, such as one that drops large datagrams.
        private void WatchForStall()
        {
            if (Out.Size == 0 || CarrierAt(now) == Carrier.Tunnel) stallAt = Limits.Never;
            else if (stallAt == Limits.Never) stallAt = now + Limits.BlockedAfter;
            else if (now >= stallAt)
            {
                penalty = Math.Min(Math.Max(Limits.StallPenalty, 2 * penalty), Limits.MaxStallPenalty);
                stallAt = Limits.Never;
                avoidUntil = now + penalty;
            }
        }

        // All that is unacknowledged goes out whenever there is any reason to send.
        private void Repeat()
        {
            bool grown = Out.Waiting(Carrier.Repeat) > 0;
            if (!grown && now < Math.Min(repeatAt, speakAt)) return;
            Out.Rewind(Carrier.Repeat);
            Speak(Chunk, scratch, 0, Out.Take(Carrier.Repeat, Limits.MaxRepeatBytes, scratch, 0));
            if (!peerLossy) repeatAt = now + Limits.RepeatDelay;
            else repeatAt = now + (grown && Out.Size <= Limits.MaxHurriedBytes ? Limits.FirstLossyDelay : Limits.NextLossyDelay);
        }

        private void Speak(byte kind, byte[] content, int offset, int count)
        {
            const int body = Limits.IdBytes + Limits.NumberBytes;
            acked = In.Next;
            speakAt = now + Limits.KeepaliveDelay;
            if (sent == uint.MaxValue) return; // Another would reuse a counter. The path times out, and the socket carries on.
            Endian.PutBig(datagram, Limits.IdBytes, ++sent);
            datagram[body] = now < lossyUntil ? (byte)(kind | Lossy) : kind;
            Endian.PutBig(datagram, body + 1, window.Highest);
            Endian.PutBig(datagram, body + 5, acked);
            Buffer.BlockCopy(content, offset, datagram, body + Limits.PacketHeaderBytes, count);
            emit(datagram, sealing.Close(datagram, body, body + Limits.PacketHeaderBytes + count));
        }
    }
}
