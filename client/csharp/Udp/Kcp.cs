using System;

namespace Douki.Udp
{
    /// <summary>As much of KCP as docs/udp.md uses: one conversation, no fragments and no congestion window. Each message is a chunk.</summary>
    internal sealed class Kcp
    {
        private const uint Conversation = 1;
        private const byte Push = 81, Ack = 82, AskWindow = 83, TellWindow = 84;
        private const int HeaderBytes = 24, Window = 32, MaxMessageBytes = Limits.MaxContentBytes - HeaderBytes;
        private const int FastResend = 2, FirstTimeout = 200, MinTimeout = 30, MaxTimeout = 60000, Interval = 10;

        private sealed class Segment
        {
            public readonly byte[] Data = new byte[MaxMessageBytes];
            public bool Held; // Waiting for its ack, or for its turn to be read.
            public int Length, Skipped;
            public long SentAt, ResendAt, Timeout;
        }

        private readonly Segment[] sending = new Segment[Window], arrived = new Segment[Window];
        private readonly byte[] output = new byte[Limits.MaxContentBytes];
        private readonly Action<byte[], int, int> accept, emit;
        private int outputLength;
        private uint oldest, next, expected;
        private long roundTrip = -1, variance, timeout = FirstTimeout;

        /// <summary>Chunks go to accept in order, and what KCP wants sent goes to emit.</summary>
        public Kcp(Action<byte[], int, int> accept, Action<byte[], int, int> emit)
        {
            this.accept = accept;
            this.emit = emit;
            for (int i = 0; i < Window; i++)
            {
                sending[i] = new Segment();
                arrived[i] = new Segment();
            }
        }

        /// <summary>When Update next has a segment to send.</summary>
        public long Due
        {
            get
            {
                long first = Limits.Never;
                foreach (Segment segment in sending) if (segment.Held) first = Math.Min(first, segment.ResendAt);
                return first;
            }
        }

        /// <summary>Takes as much of the send queue as the window holds. The server reads at once, so its own is always open.</summary>
        public void Feed(SendQueue queue)
        {
            for (; queue.Waiting(Carrier.Kcp) > 0 && Endian.Minus(next, oldest) < Window; next = unchecked(next + 1))
            {
                Segment segment = sending[next % Window];
                segment.Length = queue.Take(Carrier.Kcp, MaxMessageBytes - Limits.OffsetBytes, segment.Data, 0);
                segment.Held = true;
                segment.ResendAt = segment.Timeout = 0;
            }
        }

        /// <summary>Sends the segments that are new, or taken for lost.</summary>
        public void Update(long now)
        {
            for (uint number = oldest; number != next; number = unchecked(number + 1))
            {
                Segment segment = sending[number % Window];
                if (!segment.Held || now < segment.ResendAt) continue;
                bool timedOut = segment.Timeout > 0 && segment.Skipped < FastResend;
                segment.Timeout = timedOut ? Math.Min(segment.Timeout + timeout / 2, MaxTimeout) : timeout;
                segment.Skipped = 0;
                segment.SentAt = now;
                segment.ResendAt = now + segment.Timeout;
                Write(Push, unchecked((uint)now), number, segment);
            }
            Flush();
        }

        /// <summary>Takes the server's segments and acknowledges them. False means that one broke the rules.</summary>
        public bool Input(byte[] data, int at, int end, long now)
        {
            do
            {
                if (end - at < HeaderBytes || Endian.Little(data, at) != Conversation || data[at + 5] != 0) return false;
                byte command = data[at + 4];
                uint stamp = Endian.Little(data, at + 8), number = Endian.Little(data, at + 12);
                uint lacked = Endian.Little(data, at + 16), length = Endian.Little(data, at + 20);
                at += HeaderBytes;
                if (length > end - at || length > MaxMessageBytes || command < Push || command > TellWindow) return false;
                if (command == Ack) Acknowledged(number, Endian.Minus(unchecked((uint)now), stamp), now);
                else if (command == Push) Arrived(number, stamp, data, at, (int)length);
                else if (command == AskWindow) Write(TellWindow, 0, 0, null);
                for (; oldest != next && (Endian.Minus(lacked, oldest) > 0 || !sending[oldest % Window].Held); oldest = unchecked(oldest + 1))
                    sending[oldest % Window].Held = false;
                at += (int)length;
            } while (at < end);
            Flush();
            return true;
        }

        private void Arrived(uint number, uint stamp, byte[] data, int at, int length)
        {
            int ahead = Endian.Minus(number, expected);
            if (ahead >= Window) return;
            if (ahead >= 0)
            {
                Segment segment = arrived[number % Window];
                Buffer.BlockCopy(data, at, segment.Data, 0, length);
                segment.Length = length;
                segment.Held = true;
                for (; (segment = arrived[expected % Window]).Held; expected = unchecked(expected + 1))
                {
                    segment.Held = false;
                    if (segment.Length >= Limits.OffsetBytes) accept(segment.Data, 0, segment.Length);
                }
            }
            Write(Ack, stamp, number, null);
        }

        private void Acknowledged(uint number, int age, long now)
        {
            if (age < 0) return;
            variance = roundTrip < 0 ? age / 2 : (3 * variance + Math.Abs(age - roundTrip)) / 4;
            roundTrip = roundTrip < 0 ? age : (7 * roundTrip + age) / 8;
            timeout = Math.Min(Math.Max(MinTimeout, roundTrip + Math.Max(Interval, 4 * variance)), MaxTimeout);
            if (Endian.Minus(number, oldest) < 0 || Endian.Minus(number, next) >= 0) return;
            sending[number % Window].Held = false;
            for (uint earlier = oldest; earlier != number; earlier = unchecked(earlier + 1))
            {
                Segment segment = sending[earlier % Window];
                if (segment.Held && segment.SentAt <= now - age && ++segment.Skipped >= FastResend) segment.ResendAt = now;
            }
        }

        private void Write(byte command, uint stamp, uint number, Segment segment)
        {
            int length = segment == null ? 0 : segment.Length;
            if (outputLength + HeaderBytes + length > output.Length) Flush();
            Endian.PutLittle(output, outputLength, Conversation);
            Endian.PutLittle(output, outputLength + 4, (uint)(command | Window << 16));
            Endian.PutLittle(output, outputLength + 8, stamp);
            Endian.PutLittle(output, outputLength + 12, number);
            Endian.PutLittle(output, outputLength + 16, expected);
            Endian.PutLittle(output, outputLength + 20, (uint)length);
            if (length > 0) Buffer.BlockCopy(segment.Data, 0, output, outputLength + HeaderBytes, length);
            outputLength += HeaderBytes + length;
        }

        private void Flush()
        {
            if (outputLength > 0) emit(output, 0, outputLength);
            outputLength = 0;
        }
    }
}
