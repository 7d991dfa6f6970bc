namespace Douki.Wire
{
    /// <summary>A message of the protocol, in protobuf.</summary>
    public interface IMessage
    {
        /// <summary>The op code under which a client sends it, or 0 if no client does.</summary>
        int ClientOp { get; }

        /// <summary>Empties every field, and keeps the memory.</summary>
        void Clear();

        /// <summary>Appends the message to <paramref name="to"/>.</summary>
        void Encode(Bytes to);

        /// <summary>Replaces every field. It gives false for malformed bytes, after which the fields mean nothing.</summary>
        bool Decode(byte[] data, int offset, int count);
    }

    /// <summary>A value that can be filled again and again without allocating.</summary>
    public interface IReusable<T>
    {
        /// <summary>Empties it, and keeps the memory.</summary>
        void Clear();

        /// <summary>Makes it a deep copy of another.</summary>
        void CopyFrom(T other);
    }
}
