using Douki.Wire;

namespace Douki
{
    /// <summary>What a runner needs of a match: its events, and a way to answer.</summary>
    public interface ISession
    {
        /// <summary>The match's key and label, and the user's slot and entity.</summary>
        Welcome Welcome { get; }

        /// <summary>
        /// The next event, or null if none is waiting. It is valid until the next call: copy what must last.
        /// It is a message of Douki.Wire (one Turn at a time, and a World unpacked), a <see cref="GameSnapshot"/>,
        /// a <see cref="Status"/> or a <see cref="Fault"/>. More types may be added.
        /// </summary>
        object Poll();

        /// <summary>
        /// Sends a message, which the caller may then use again. It gives false if there is no connection,
        /// unless the message is one that the next connection will get.
        /// </summary>
        bool Send(IMessage message);
    }
}
