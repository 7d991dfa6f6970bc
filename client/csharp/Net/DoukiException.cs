using System;
using Douki.Wire;

namespace Douki
{
    /// <summary>Why a call failed or a match closed.</summary>
    public sealed class DoukiException : Exception
    {
        /// <summary>An error with a code for programs and a message for people.</summary>
        public DoukiException(string code, string message, Exception cause = null) : base(message, cause) { Code = code; }

        /// <summary>
        /// gone, ended, closed, disconnected, malformed, unfair_draw, nakama, http, missed or skipped; not_run or unknown, for a command;
        /// or else the server's own word for a refusal, such as match_full.
        /// </summary>
        public string Code { get; }

        /// <summary>The HTTP status of a refused call, or 0.</summary>
        public int HttpStatus { get; internal set; }

        /// <summary>The gRPC code of a refused call, or 0 if it was a proxy that answered.</summary>
        public int GrpcCode { get; internal set; }

        internal Cause Cause;
        /// <summary>Where the player is, if that is why a connection or a join ended.</summary>
        internal Travel Travel;

        /// <summary>The end of a stream in good order, which the game never sees.</summary>
        internal static DoukiException Over() => new DoukiException("ended", "the match is over") { Cause = Cause.Over };

        internal static DoukiException Gone() => new DoukiException("gone", "the match is gone");

        internal static DoukiException Missing() => new DoukiException("gone", "no node that answers has the match") { Cause = Cause.Unheard };

        internal static DoukiException Closed() => new DoukiException("closed", "the match is closed");

        internal static DoukiException Malformed(string what, Exception cause = null) => new DoukiException("malformed", what, cause);

        internal static DoukiException Disconnected(string why, Exception cause = null) => new DoukiException("disconnected", why, cause);

        internal static DoukiException Refused(Refusal refusal, Cause cause) =>
            new DoukiException(refusal.Code, refusal.Code + ": " + refusal.Message) { Cause = cause };

        internal static DoukiException Travelled(Travel to) =>
            new DoukiException("disconnected", "the player is in zone " + to.Zone) { Travel = new Travel { Zone = to.Zone, Key = to.Key, LastCommand = to.LastCommand } };

        /// <summary>The same refusal of a call, under another code.</summary>
        internal DoukiException As(string code) =>
            new DoukiException(code, Message, this) { HttpStatus = HttpStatus, GrpcCode = GrpcCode, Cause = Cause };
    }

    /// <summary>What the client's own decisions need to know of an error, beyond its code.</summary>
    internal enum Cause
    {
        Other,
        Over,
        Shutdown,
        /// <summary>The nodes that answered lack it, but some node was silent.</summary>
        Unheard,
        /// <summary>The request cannot have reached a server.</summary>
        Unsent,
        JoinRefused,
        Removed,
    }
}
