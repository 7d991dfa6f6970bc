namespace Douki
{
    /// <summary>What one node's failure means for a request. Of several, the first with the highest is reported.</summary>
    internal enum Failure
    {
        /// <summary>It could not be reached, or something else answered in its place.</summary>
        Silent,
        /// <summary>It lacks what was asked for.</summary>
        NotHere,
        /// <summary>It is full, stopping or cut off from its database.</summary>
        NotNow,
        /// <summary>Another node must not be asked.</summary>
        Final,
    }

    /// <summary>The rules of docs/clients.md for going on to the next node.</summary>
    internal static class Judge
    {
        public const int NotFound = 5, PermissionDenied = 7, ResourceExhausted = 8, FailedPrecondition = 9, Unavailable = 14, Unauthenticated = 16;

        /// <summary>The gRPC code of Nakama's own answer. It is 0 for a proxy's, and for a node that lacks the RPC.</summary>
        public static int CodeOf(DoukiException e) => e.Message.StartsWith("RPC function not found", System.StringComparison.Ordinal) ? 0 : e.GrpcCode;

        /// <summary>For a request that does no harm if it runs twice.</summary>
        public static Failure Repeatable(DoukiException e) => CodeOf(e) == 0 ? Failure.Silent : CodeOf(e) == Unavailable ? Failure.NotNow : Failure.Final;

        /// <summary>For something that perhaps only one node knows of.</summary>
        public static Failure Anywhere(DoukiException e) => CodeOf(e) == NotFound ? Failure.NotHere : Repeatable(e);

        /// <summary>For a request that may go to another node only if it cannot have run.</summary>
        public static Failure Once(DoukiException e) =>
            e.Cause == Cause.Unsent || (e.HttpStatus == 404 || e.HttpStatus == 503) && CodeOf(e) == 0 ? Failure.Silent : Failure.Final;

        public static Failure Socket(DoukiException e)
        {
            if (e.Cause == Cause.JoinRefused || e.Cause == Cause.Removed || e.Travel != null) return Failure.Final;
            return e.Code == "gone" ? Failure.NotHere : Repeatable(e);
        }
    }
}
