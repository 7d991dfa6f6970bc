namespace Douki.Udp
{
    /// <summary>The numbers of docs/udp.md, for a client. Times are in milliseconds.</summary>
    internal static class Limits
    {
        public const int IdBytes = 8, SecretBytes = 32, NumberBytes = 4, TagBytes = 16;
        public const int PacketHeaderBytes = 9, OffsetBytes = 4, TokenBytes = 8;
        public const int MaxDatagramBytes = 1200;
        public const int MaxContentBytes = MaxDatagramBytes - IdBytes - NumberBytes - PacketHeaderBytes - TagBytes;

        // The largest send queue that is repeated in every datagram, that KCP carries, that UDP carries after
        // a stall, and that is repeated early on a lossy path.
        public const int MaxRepeatBytes = 1024, MaxBulkBytes = 32 << 10, MaxSmallBytes = 464, MaxHurriedBytes = 256;
        // So many new bytes are acknowledged at once.
        public const int PromptAckBytes = 256, PromptTunnelAckBytes = 16 << 10;

        public const int MaxQueueBytes = 1 << 20, MaxSentMessageBytes = 4096, MaxReceivedMessageBytes = 8 << 20;
        // A tunnel message stays within Nakama's 4,096 bytes, even as base64.
        public const int MaxTunnelBytes = 2800, TunnelWindowBytes = 32 << 10;

        public const long AckDelay = 120, RepeatDelay = 150, FirstLossyDelay = 10, NextLossyDelay = 40, KeepaliveDelay = 250;
        public const long LossMemory = 8000, BlockedAfter = 1200, StallPenalty = 3000, MaxStallPenalty = 5 * 60 * 1000;
        public const long TunnelAckDelay = 1000, TunnelRetryDelay = 1000;
        public const long Never = long.MaxValue;
    }
}
