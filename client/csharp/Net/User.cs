using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki.Wire;

namespace Douki
{
    /// <summary>One signed-in user of some nodes, whose tokens it keeps fresh. Any thread may call it.</summary>
    internal sealed class User
    {
        /// <summary>How long before it expires a token is renewed. Nakama's last 60 s by default.</summary>
        const double RenewMarginSec = 15;

        readonly string serverKey, deviceId;
        readonly object gate = new object();
        volatile Tokens tokens;
        Task renewal = Task.CompletedTask;

        /// <summary>With a device id, the tokens may be left to <see cref="SignInByDevice"/>.</summary>
        public User(Server server, Tokens tokens, string deviceId)
        {
            Nodes = new Nodes(server);
            serverKey = server.Key;
            this.tokens = tokens;
            this.deviceId = deviceId;
        }

        public Nodes Nodes { get; }

        public Tokens Tokens => tokens;

        public void Replace(Tokens given)
        {
            if (given.UserId != tokens.UserId)
                throw new ArgumentException("the session is of the user " + given.UserId + ", and this client is " + tokens.UserId + "; make a new client");
            lock (gate) tokens = given;
        }

        public Task SignInByDevice(CancellationToken cancel) =>
            SignIn("/v2/account/authenticate/device?create=true", Json.Object("id", deviceId), cancel);

        /// <summary>Gives a session token, renewing it first if it is about to expire or is the one that the server rejected.</summary>
        public async Task<string> Token(CancellationToken cancel, string rejected = null)
        {
            if (tokens.Token != rejected && tokens.Expires - Tokens.UnixNow > RenewMarginSec) return tokens.Token;
            // Callers share a renewal, so one who gives up leaves it running.
            var done = Timing.Promise<bool>();
            Relay(Renewal(), done);
            using (cancel.Register(() => done.TrySetCanceled())) await done.Task;
            return tokens.Token;
        }

        /// <summary>
        /// Renews a session whose token is nearly spent or whose refresh token is half spent, so that a reconnect finds it good.
        /// Call it often: it does nothing until that is due.
        /// </summary>
        public void KeepFresh()
        {
            if (tokens.RefreshToken == "" || Timing.Now < tokens.RefreshAt) return;
            tokens.RefreshAt = Timing.Now + TimeSpan.FromSeconds(5); // The next try, should this one fail.
            Relay(Renewal(), null);
        }

        /// <summary>Runs a call with a token, and once more with a new one if the server rejects it, since the two clocks may differ.</summary>
        public async Task<T> Authorized<T>(Func<string, Task<T>> call, CancellationToken cancel)
        {
            string token = await Token(cancel);
            try
            {
                return await call(token);
            }
            catch (DoukiException e)
            {
                if (e.HttpStatus != 401) throw;
            }
            return await call(await Token(cancel, token));
        }

        static async void Relay(Task task, TaskCompletionSource<bool> to)
        {
            try
            {
                await task;
                to?.TrySetResult(true);
            }
            catch (Exception e)
            {
                to?.TrySetException(e);
            }
        }

        Task Renewal()
        {
            lock (gate) return renewal.IsCompleted ? renewal = Renew() : renewal;
        }

        async Task Renew()
        {
            Tokens old = tokens;
            if (old.RefreshToken == "") return;
            try
            {
                await SignIn("/v2/account/session/refresh", Json.Object("token", old.RefreshToken), CancellationToken.None);
                return;
            }
            catch (DoukiException e)
            {
                if (tokens != old) return; // The game has given new ones meanwhile.
                if (e.HttpStatus != 401 || deviceId == null) throw;
            }
            await SignInByDevice(CancellationToken.None);
        }

        async Task SignIn(string path, string body, CancellationToken cancel)
        {
            Tokens old = tokens;
            string reply = await Nodes.Call(Nodes.Basic(serverKey), path, body, Judge.Repeatable, cancel);
            Tokens renewed = Client.Read("signing in", reply, json => new Tokens(json["token"].AsString(), json["refresh_token"].AsString()));
            lock (gate) tokens = tokens == old ? renewed : tokens;
        }
    }

    /// <summary>A Nakama session. The signatures are left to the server.</summary>
    internal sealed class Tokens
    {
        /// <summary>So many seconds before it expires, KeepFresh renews a token, so that a reconnect never has to.</summary>
        const double AheadMargin = 20;

        public readonly string Token, RefreshToken, UserId, Username;
        /// <summary>In Unix seconds.</summary>
        public readonly double Expires;
        /// <summary>About halfway through the refresh token's life, or sooner if the token ends first.</summary>
        public TimeSpan RefreshAt;

        /// <exception cref="FormatException">The token is not Nakama's.</exception>
        public Tokens(string token, string refreshToken)
        {
            Token = (token ?? "").Trim();
            RefreshToken = (refreshToken ?? "").Trim();
            var claims = Claims(Token);
            UserId = claims["uid"].AsString();
            Username = claims["usn"].AsString();
            Expires = claims["exp"].AsDouble();
            if (UserId == "") throw new FormatException("not a Nakama session token: it should be a JWT that names a user");
            // This device's clock is not trusted alone: the refresh token also outlives the token by a known time.
            double end = Claims(RefreshToken)["exp"].AsDouble(), life = end - UnixNow, beyond = end - Expires;
            if (beyond > 0 && (life <= 0 || beyond < life)) life = beyond;
            double wait = life <= 0 ? 60 : Math.Min(Math.Max(life / 2, 1), int.MaxValue), left = Expires - UnixNow - AheadMargin;
            RefreshAt = Timing.Now + TimeSpan.FromSeconds(left > AheadMargin ? Math.Min(wait, left) : wait);
        }

        public static double UnixNow => DateTimeOffset.UtcNow.ToUnixTimeSeconds();

        static Json Claims(string token)
        {
            var parts = token.Split('.');
            try
            {
                return parts.Length == 3 ? Json.Parse(Encoding.UTF8.GetString(new Json(parts[1]).AsBytes())) : Json.Null;
            }
            catch (FormatException)
            {
                return Json.Null;
            }
        }
    }
}
