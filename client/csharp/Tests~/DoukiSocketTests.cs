using System.Linq;
using Douki;
using Douki.Wire;

/// <summary>Douki's socket on one thread, as under WebGL.</summary>
public static class DoukiSocketTests
{
    const string Empty = "00-00-00-00-00-00-00-00-00", Ping = "-14-02-08-01";

    static Match Join(FakeNakama nakama, Ticket ticket, JoinOptions options = null)
    {
        nakama.Greet = link =>
        {
            link.Give(Op.Ticket, ticket);
            link.Give(Op.Welcome, new Welcome { Key = "k", Slot = 1 });
        };
        return nakama.Join(options);
    }

    static void PlayUntil(FakeNakama nakama, Match match, bool onDoukiSocket) => nakama.Until(() =>
    {
        match.Update();
        return match.OnDoukiSocket == onDoukiSocket;
    });

    public static void OneThatFallsSilentIsGivenUpAndNakamasTakesWhatItSwallowed()
    {
        using (var nakama = new FakeNakama("https://one"))
        using (var match = Join(nakama, new Ticket { Sockets = { "ws://plain/?ticket", "/ws/douki?ticket" } }, new JoinOptions { Silence = System.TimeSpan.FromMinutes(1) }))
        {
            PlayUntil(nakama, match, true);
            FakeNakama.Link beneath = nakama.Links[0], own = nakama.Last;
            Assert.Equal("wss://one/ws/douki?ticket", own.Url);
            Assert.True(match.Send(new Ping { Id = 1 }));
            Assert.Equal(Empty + " " + Empty + Ping, string.Join(" ", own.Sent));

            var began = nakama.Now;
            PlayUntil(nakama, match, false);
            Assert.True(own.Disposed && (nakama.Now - began).TotalSeconds < 2.2, "it is closed in time");
            Assert.Equal("23 ,21 " + Empty + Ping, string.Join(",", beneath.Sent));

            PlayUntil(nakama, match, true);
            match.Dispose();
            Assert.True(nakama.Last.Disposed, "the next is closed with the match");
            Assert.Equal("21 01" + Empty.Substring(2) + Ping, beneath.Sent.Last(), "the last words");
        }
    }
}
