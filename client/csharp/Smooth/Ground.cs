using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Douki.Smooth;
using Douki.Wire;

namespace Douki
{
    /// <summary>A session that can fetch walls, for a <see cref="WorldView"/>.</summary>
    public interface IMaps
    {
        /// <summary>Fetches the walls of a map, such as <see cref="WorldConfig.Map"/>.</summary>
        Task<Walls> Map(string name);
    }

    public sealed partial class Match : IMaps
    {
        /// <inheritdoc/>
        public Task<Walls> Map(string name) => client.Map(name, lifetime.Token);
    }

    /// <summary>Fetches the walls of the map that the match is on, and follows its doors.</summary>
    internal sealed class Ground
    {
        // The wait after a map could not be fetched.
        private static readonly TimeSpan Retry = TimeSpan.FromSeconds(2);

        private readonly IMaps source;
        private readonly HashSet<int> open = new HashSet<int>(); // Doors may open before the walls have come.
        private string name = "";
        private Task<Walls> fetch;
        private TimeSpan retryAt = TimeSpan.MinValue;

        public Ground(IMaps source) { this.source = source; }

        public Walls Walls { get; private set; }

        public void Use(string map)
        {
            if (map == name) return;
            name = map;
            Walls = null;
            open.Clear();
            fetch = null;
            retryAt = TimeSpan.MinValue;
        }

        public void Receive(World update)
        {
            if (update.Opened.Count + update.Closed.Count == 0) return;
            foreach (uint door in update.Closed) open.Remove(unchecked((int)door));
            foreach (uint door in update.Opened) open.Add(unchecked((int)door));
            Walls = Walls?.WithOpen(open);
        }

        /// <summary>Gives whether the walls have just come, or why they have not.</summary>
        public bool Poll(TimeSpan now, out DoukiException error)
        {
            error = null;
            if (fetch == null && Walls == null && name != "" && now >= retryAt) fetch = source?.Map(name);
            if (fetch == null || !fetch.IsCompleted) return false;
            if (fetch.Status == TaskStatus.RanToCompletion) Walls = fetch.Result.WithOpen(open);
            else error = DoukiException.Disconnected("fetching the map \"" + name + "\": " + (fetch.Exception?.InnerException?.Message ?? "the match is closed"), fetch.Exception);
            fetch = null;
            retryAt = now + Retry;
            return error == null;
        }
    }
}
