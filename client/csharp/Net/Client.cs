using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Douki.Smooth;
using Douki.Wire;

namespace Douki
{
    /// <summary>
    /// One user of a Nakama server, who creates, finds and joins matches. Any thread may call it, and it needs no disposing.
    /// A call that fails throws a <see cref="DoukiException"/>, and one that is cancelled an OperationCanceledException.
    /// </summary>
    public sealed class Client
    {
        /// <summary>With the pauses between them, so many tries at a replay's page outlast a restart of the server.</summary>
        const int MaxPageAttempts = 8;

        Client(User user)
        {
            User = user;
            Life = new LifeCycle(user.Nodes.Timing);
        }

        internal User User { get; }

        internal LifeCycle Life { get; }

        /// <summary>The user's id in Nakama.</summary>
        public string UserId => User.Tokens.UserId;

        /// <summary>The user's name in Nakama.</summary>
        public string Username => User.Tokens.Username;

        /// <summary>
        /// Uses a session from any of Nakama's ways to sign in, such as the AuthToken and RefreshToken of its own SDK.
        /// With no refresh token, calls and reconnects fail once the token has expired.
        /// </summary>
        /// <exception cref="ArgumentException">The token or an address is not one.</exception>
        public static Client FromToken(Server server, string token, string refreshToken = null) =>
            new Client(new User(server, Given(token, refreshToken), null));

        /// <summary>Takes a new session of the same user. All later calls and reconnects use it, those of open matches included.</summary>
        /// <exception cref="ArgumentException">The token is not one, or is another user's.</exception>
        public void SetSession(string token, string refreshToken = null) => User.Replace(Given(token, refreshToken));

        /// <summary>Signs in with a device id of 10 to 128 bytes, and makes the user if it is new.</summary>
        public static async Task<Client> Authenticate(Server server, string deviceId, CancellationToken cancel = default(CancellationToken))
        {
            var user = new User(server, null, deviceId);
            await user.SignInByDevice(cancel);
            return new Client(user);
        }

        /// <summary>Gives a session token for Nakama's other APIs, renewing it first if it is about to expire.</summary>
        public Task<string> Token(CancellationToken cancel = default(CancellationToken)) => User.Token(cancel);

        /// <summary>
        /// Says that the game has gone to the background, or is back. A paused player stands still, and no strict turn waits for them.
        /// On their return each match checks its connection at once. Time spent paused does not count towards giving up.
        /// Call it on the thread that uses the matches. It needs no Update after it.
        /// </summary>
        public void SetPaused(bool paused) => Life.SetPaused(paused);

        /// <summary>
        /// Says that the device is on another network, or has one again. Each match moves to a new connection at once, and plays on the
        /// old one until that is ready. A reconnect or a wait in the queue tries again at once. Call it on the thread that uses the matches.
        /// </summary>
        public void NetworkChanged() => Life.NetworkChanged();

        /// <summary>Makes a match from a config in JSON, such as {"preset": "rts"}.</summary>
        public Task<MatchRef> Create(string config, CancellationToken cancel = default(CancellationToken)) =>
            Locate("douki_create", config, Judge.Repeatable, cancel);

        /// <summary>Gives an open match with an equal config, or a new one, and holds a seat for 10 s.</summary>
        public Task<MatchRef> Find(string config, CancellationToken cancel = default(CancellationToken)) =>
            Locate("douki_find", config, Judge.Repeatable, cancel);

        /// <summary>Offers a new match with the config and the seats of an ended one, or accepts another player's offer. It is not rated.</summary>
        public Task<MatchRef> Rematch(string key, CancellationToken cancel = default(CancellationToken)) =>
            Locate("douki_rematch", "{\"key\":" + Json.Quote(key) + ",\"any_node\":true}", Judge.Repeatable, cancel);

        /// <summary>Waits until a player offers a rematch of an ended match, and gives their user id.</summary>
        public Task<string> RematchOffer(string key, CancellationToken cancel = default(CancellationToken)) => Matchmaking.AwaitOffer(this, key, cancel);

        /// <summary>Turns an offer down, which cancels its match.</summary>
        public Task DeclineRematch(string key, CancellationToken cancel = default(CancellationToken)) =>
            Call("douki_offer", "{\"key\":" + Json.Quote(key) + ",\"decline\":true}", Judge.Repeatable, cancel);

        /// <summary>Gives the user's own entry on a ladder, which is a preset's rating.</summary>
        public Task<Rating> Rating(string ladder, CancellationToken cancel = default(CancellationToken)) =>
            Ask("douki_rating", Json.Object("name", ladder), Judge.Repeatable, Douki.Rating.Read, cancel);

        /// <summary>Gives a ladder's best entries, up to 100.</summary>
        public Task<List<Rating>> Top(string ladder, int count = 10, CancellationToken cancel = default(CancellationToken)) => Entries(ladder, count, "false", cancel);

        /// <summary>Gives the user's entry with up to so many on each side, best first. It gives none before their first match.</summary>
        public Task<List<Rating>> Around(string ladder, int count = 10, CancellationToken cancel = default(CancellationToken)) => Entries(ladder, count, "true", cancel);

        /// <summary>
        /// Finds a match that the user plays in, reviving a durable one whose server stopped.
        /// The error's code is gone or ended when trying again cannot help.
        /// </summary>
        public async Task<MatchRef> Resume(string key, CancellationToken cancel = default(CancellationToken))
        {
            try
            {
                return await Locate("douki_resume", "{\"key\":" + Json.Quote(key) + ",\"any_node\":true}", Judge.Anywhere, cancel);
            }
            catch (DoukiException e)
            {
                int code = Judge.CodeOf(e);
                if (code == Judge.FailedPrecondition) throw e.As("ended");
                if (code == Judge.NotFound || code == Judge.PermissionDenied) throw e.As("gone");
                throw;
            }
        }

        /// <summary>Enters a match, and finishes once the server has welcomed the user. Cancelling covers only that.</summary>
        public Task<Match> Join(MatchRef match, JoinOptions options = null, CancellationToken cancel = default(CancellationToken)) =>
            Match.Join(this, match, options ?? new JoinOptions(), cancel);

        /// <summary>
        /// Enters the match that the user was playing when the app last ran, on whichever node. That is the newest one which
        /// keeps their seat, or else the zone of their character. If there is neither, it gives null.
        /// </summary>
        public async Task<Match> Rejoin(JoinOptions options = null, CancellationToken cancel = default(CancellationToken))
        {
            var found = await Ask("douki_rejoin", "{\"any_node\":true}", Judge.Repeatable, json => json["match_id"].IsNull ? null : RefIn(json), cancel);
            return found == null ? null : await Join(found, options, cancel);
        }

        /// <summary>Lists up to 50 running matches that anyone can watch, of one preset or of all. The most watched come first, and then the newest.</summary>
        public Task<List<PublicMatch>> PublicMatches(string preset = null, CancellationToken cancel = default(CancellationToken)) =>
            Ask("douki_public", Json.Object("preset", preset), Judge.Repeatable, json => json["matches"].Items.ConvertAll(PublicMatch.Read), cancel);

        /// <summary>Enters a running match as a spectator. The error's code is gone if the user may watch none with this key.</summary>
        public async Task<Match> Watch(string key, JoinOptions options = null, CancellationToken cancel = default(CancellationToken))
        {
            options = (options ?? new JoinOptions()).Settled();
            options.Spectator = true;
            try
            {
                return await Join(await Watchable(key, cancel), options, cancel);
            }
            catch (DoukiException e)
            {
                if (Judge.CodeOf(e) == Judge.NotFound) throw e.As("gone");
                throw;
            }
        }

        /// <summary>
        /// Waits until the server has made a match for this user. Cancelling leaves the queue. The wait outlasts a pause, a lost connection
        /// and a dead node. The error's code is disconnected once no node has answered for two minutes.
        /// </summary>
        public Task<MatchRef> Queue(QueueTicket ticket, CancellationToken cancel = default(CancellationToken))
        {
            if (string.IsNullOrEmpty(ticket.PartyCode) && ticket.PartySize > 1 && ticket.Invite == null)
                throw new ArgumentException("a party's leader needs Invite, to learn the code for the others");
            return Matchmaking.Queue(this, ticket, cancel);
        }

        /// <summary>Queues with a ticket that has only a preset and the numbers of players.</summary>
        public Task<MatchRef> Matchmake(string preset, int minPlayers, int maxPlayers, CancellationToken cancel = default(CancellationToken)) =>
            Queue(new QueueTicket { Preset = preset, MinPlayers = minPlayers, MaxPlayers = maxPlayers }, cancel);

        /// <summary>Gives a token with which anyone can fetch the replay of a match that the user plays in.</summary>
        public Task<string> Share(string key, CancellationToken cancel = default(CancellationToken)) =>
            Ask("douki_share", Json.Object("key", key), Judge.Repeatable, json => json["token"].AsString(), cancel);

        /// <summary>Fetches the walls of a map, such as <see cref="WorldConfig.Map"/>.</summary>
        public Task<Walls> Map(string name, CancellationToken cancel = default(CancellationToken)) =>
            Ask("douki_map", Json.Object("name", name), Judge.Anywhere, json => new Walls(json["walls"].Items.Select(ReadWall)), cancel);

        /// <summary>Gives a page of the user's running and ended matches, newest first.</summary>
        public Task<MatchList> Matches(string cursor = null, CancellationToken cancel = default(CancellationToken)) =>
            Ask("douki_matches", Json.Object("cursor", cursor), Judge.Repeatable,
                json => new MatchList { Matches = json["matches"].Items.ConvertAll(ReadListing), Cursor = json["cursor"].AsString() }, cancel);

        /// <summary>Fetches a whole ended match. The token is one from <see cref="Share"/>, or null for a match that the user played in.</summary>
        public Task<Recording> Recording(string key, string token = null, CancellationToken cancel = default(CancellationToken)) =>
            Recording(key, token, "frames", cancel);

        /// <summary>The form is frames, or turns for a caller that has no use for a world's recording.</summary>
        internal async Task<Recording> Recording(string key, string token, string form, CancellationToken cancel)
        {
            var whole = new Recording();
            do
            {
                var page = await ReplayPage(key, whole.Cursor, token, form, cancel);
                whole.Turns.AddRange(page.Turns);
                whole.Frames.AddRange(page.Frames);
                page.Turns = whole.Turns;
                page.Frames = whole.Frames;
                whole = page;
            } while (whole.Cursor != "");
            whole.CheckTurns(1);
            return whole;
        }

        /// <summary>Fetches a stretch of an ended match. The first has no cursor.</summary>
        public Task<Recording> ReplayPage(string key, string cursor = null, string token = null, CancellationToken cancel = default(CancellationToken)) =>
            ReplayPage(key, cursor, token, "frames", cancel);

        async Task<Recording> ReplayPage(string key, string cursor, string token, string form, CancellationToken cancel)
        {
            string request = Json.Object("key", key, "cursor", cursor, "token", token, "form", form);
            for (int attempt = 1; ; attempt++)
            {
                try
                {
                    return await Ask("douki_replay", request, Judge.Repeatable, Douki.Recording.Read, cancel);
                }
                catch (DoukiException e)
                {
                    bool mayPass = Judge.Repeatable(e) != Failure.Final || Judge.CodeOf(e) == Judge.ResourceExhausted;
                    if (!mayPass || e.Code == "malformed" || attempt == MaxPageAttempts) throw;
                }
                await User.Nodes.Timing.BackOff(attempt - 1, cancel);
            }
        }

        /// <summary>Calls any of the server's RPCs. It goes to another node only if it cannot have run.</summary>
        public Task<string> Rpc(string id, string payload = "", CancellationToken cancel = default(CancellationToken)) => Call(id, payload, Judge.Once, cancel);

        internal static T Read<T>(string doing, string reply, Func<Json, T> read)
        {
            try
            {
                return read(Json.Parse(reply));
            }
            catch (Exception bad) when (bad is FormatException || bad is ArgumentException)
            {
                throw DoukiException.Malformed(doing + ": " + bad.Message, bad);
            }
        }

        Task<string> Call(string id, string payload, Func<DoukiException, Failure> judge, CancellationToken cancel) =>
            User.Authorized(token => User.Nodes.Call("Bearer " + token, Nodes.RpcPath(id), payload ?? "", judge, cancel), cancel);

        internal async Task<T> Ask<T>(string id, string payload, Func<DoukiException, Failure> judge, Func<Json, T> read, CancellationToken cancel) =>
            Read(id, await Call(id, payload, judge, cancel), read);

        Task<MatchRef> Locate(string id, string payload, Func<DoukiException, Failure> judge, CancellationToken cancel) => Ask(id, payload, judge, RefIn, cancel);

        internal Task<MatchRef> Watchable(string key, CancellationToken cancel) => Locate("douki_watch", Json.Object("key", key), Judge.Repeatable, cancel);

        Task<List<Rating>> Entries(string ladder, int count, string around, CancellationToken cancel) =>
            Ask("douki_ladder", FormattableString.Invariant($"{{\"name\":{Json.Quote(ladder)},\"around\":{around},\"limit\":{count} }}"), Judge.Repeatable,
                json => json["entries"].Items.ConvertAll(Douki.Rating.Read), cancel);

        internal MatchRef RefIn(Json json)
        {
            var found = new MatchRef(json["match_id"].AsString(), json["key"].AsString());
            if (found.Id == "") throw new FormatException("the reply names no match");
            User.Nodes.NoteHome(found.Id, json["address"].AsString(), json["elsewhere"].AsBool());
            return found;
        }

        static Tokens Given(string token, string refreshToken)
        {
            try
            {
                return new Tokens(token, refreshToken);
            }
            catch (FormatException bad)
            {
                throw new ArgumentException(bad.Message, nameof(token));
            }
        }

        static Wall ReadWall(Json json) => new Wall
        {
            Points = json["points"].Items.Select(point => point.Items.Select(n => n.AsInt32()).ToArray()).ToArray(),
            Height = json["height"].AsInt32(),
            Layer = json["layer"].AsInt32(),
            Door = json["door"].AsString(),
        };

        static Listing ReadListing(Json json) => new Listing
        {
            Key = json["key"].AsString(),
            Preset = json["preset"].AsString(),
            Phase = json["phase"].AsString(),
            Reason = json["reason"].AsString(),
            CreatedAt = DateTimeOffset.Parse(json["created_at"].AsString(), CultureInfo.InvariantCulture),
        };
    }
}
