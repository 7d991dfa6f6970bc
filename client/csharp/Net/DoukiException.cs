using System;

namespace Douki
{
    /// <summary>Why a call failed or a match closed.</summary>
    public sealed class DoukiException : Exception
    {
        /// <summary>An error with a code for programs and a message for people.</summary>
        public DoukiException(string code, string message, Exception cause = null) : base(message, cause) { Code = code; }

        /// <summary>What went wrong, in a word.</summary>
        public string Code { get; }
    }
}
