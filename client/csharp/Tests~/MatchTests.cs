using System;
using System.Linq;
using System.Net.Sockets;
using System.Threading;
using Douki;
using Douki.Wire;

public static class MatchTests
{
    const ConnectionState Connected = ConnectionState.Connected, Closed = ConnectionState.Closed;
    const string Found = "{\"match_id\":\"m2\",\"key\":\"k\"}";

    public static void ACallGoesToTheNextNodeUnlessItMayHaveRun()
    {
        using (var nakama = new FakeNakama("one", "https://two/"))
        {
            nakama.Answer = url => url.StartsWith("http://one/") ? FakeNakama.Reply(502, "<html>") : FakeNakama.Reply(200, Found);
            Assert.Equal(502, Assert.Throws<DoukiException>(() => nakama.Finish(nakama.Client.Rpc("buy"))).HttpStatus);
            Assert.Equal("http://one/v2/rpc/buy?unwrap", nakama.Calls.Single());
            nakama.Answer = url => url.StartsWith("https://two/") ? FakeNakama.Reply(502, "<html>") : FakeNakama.Reply(200, Found);
            Assert.Equal("m2", nakama.Finish(nakama.Client.Create("{}")).Id);
            nakama.Answer = url =>
            {
                if (url.StartsWith("http://one/")) throw new SocketException((int)SocketError.ConnectionRefused);
                return FakeNakama.Reply(200, "bought");
            };
            Assert.Equal("bought", nakama.Finish(nakama.Client.Rpc("buy")));
            Assert.Equal("malformed", Assert.Throws<DoukiException>(() => nakama.Finish(nakama.Client.Find("{}"))).Code);
            Assert.Equal(6, nakama.Calls.Count);
        }
    }

    public static void AMatchThatRunsElsewhereIsJoinedThere()
    {
        using (var nakama = new FakeNakama())
        {
            nakama.Answer = url => FakeNakama.Reply(200, "{\"match_id\":\"m\",\"address\":\"https://far\",\"elsewhere\":true}");
            nakama.Finish(nakama.Client.Join(nakama.Finish(nakama.Client.Find("{}"))));
            Assert.Equal("wss://far/ws?format=protobuf", nakama.Links.Single().Url);
        }
    }

    public static void AJoinThatIsNeverAnsweredOrIsCancelledLeavesNoSocket()
    {
        using (var nakama = new FakeNakama { Greet = link => { } })
        {
            Assert.Equal("disconnected", Assert.Throws<DoukiException>(() => nakama.Join()).Code);
            var cancel = new CancellationTokenSource();
            var joining = nakama.Client.Join(new MatchRef("m"), null, cancel.Token);
            cancel.Cancel();
            Assert.Throws<OperationCanceledException>(() => nakama.Finish(joining));
            Assert.True(nakama.Links.Count == 2 && nakama.Links.All(link => link.Disposed));
        }
    }

    public static void AProbeIsSentBack()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            nakama.Last.Give(Op.ServerProbe, new Probe { Id = 7 });
            match.Update();
            Assert.Equal("22 08-07", nakama.Last.Sent.Single());
        }
    }

    public static void BadMessagesAreFaults()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            nakama.Last.Give(new byte[] { 0xff });
            nakama.Last.Give(FakeNakama.Wrap(Op.Lobby, new byte[] { 0xff }));
            nakama.Last.Give(FakeNakama.Wrap(150, new byte[] { 0xff }));
            nakama.Last.Refuse(3, "bad input");
            match.Drop();
            Assert.Equal("Welcome Fault Fault Fault Reconnecting:disconnected Connected", nakama.EventsUntil(match, Connected));
        }
    }

    public static void WhatMustArriveWaitsForTheNextConnection()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            nakama.Last.Closed(null);
            nakama.EventsUntil(match, ConnectionState.Reconnecting);
            Assert.True(match.Send(new Ready()) && match.Send(new Steer { Seq = 1 }) && match.Send(new Steer { Seq = 2 }));
            Assert.False(match.Send(new Input()) || match.Send(new Move()));
            nakama.EventsUntil(match, Connected);
            Assert.Equal("11 08-02,2 ", string.Join(",", nakama.Last.Sent));
            Assert.Throws<ArgumentException>(() => match.Send(new Turn()));
            var large = new Command();
            large.Data.Set(new byte[4000]);
            Assert.Throws<ArgumentException>(() => match.Send(large));
        }
    }

    public static void ASilentLinkIsPingedAndThenGivenUp()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join(new JoinOptions { Silence = TimeSpan.FromMilliseconds(500), NoReconnect = true });
            nakama.Pass(600);
            match.Update();
            Assert.Equal(Connected, match.State, "the state after one long frame");
            for (int frame = 0; frame < 1000 && match.State == Connected; frame++)
            {
                nakama.Pass(10);
                match.Update();
            }
            Assert.Equal("disconnected", match.Error.Code);
            Assert.Equal("20 08-FF-FF-FF-FF-0F", nakama.Last.Sent.Distinct().Single());
        }
    }

    public static void AGameThatTakesNoEventsLosesTheConnection()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            var large = FakeNakama.Wrap(150, new byte[1 << 20]);
            for (int i = 0; i < 10; i++) nakama.Last.Give(large);
            Assert.Equal("Welcome Reconnecting:disconnected Connected", nakama.EventsUntil(match, Connected));
        }
    }

    public static void DisposingClosesAConnectionThatTheGameHasNotSeenYet()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            match.Drop();
            match.Update();
            int frames = 0;
            nakama.Until(() => ++frames > 50);
            Assert.True(nakama.Links.Count == 2 && !nakama.Last.Disposed);
            match.Dispose();
            Assert.True(nakama.Last.Disposed);
            Assert.Equal("Closed:closed", nakama.EventsUntil(match, Closed));
        }
    }

    public static void DisposingEndsASearchThatIsUnderWay()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            nakama.Greet = link => link.Closed(null);
            match.Drop();
            nakama.EventsUntil(match, ConnectionState.Reconnecting);
            nakama.Until(() => nakama.Links.Count == 4);
            match.Dispose();
            nakama.Until(() => nakama.IsIdle);
            Assert.True(nakama.Links.Count == 4 && nakama.Links.All(link => link.Disposed));
        }
    }

    public static void TheMergerSendsABurstAndThenTheNewest()
    {
        var sent = new System.Collections.Generic.List<int>();
        var merger = new Merger((op, data) => sent.Add(data.Array[0]));
        var bytes = new Bytes();
        for (byte i = 1; i <= 100; i++)
        {
            bytes.Set(new[] { i });
            merger.Send(Op.Steer, bytes, TimeSpan.Zero);
        }
        Assert.Equal(30, sent.Count);
        merger.Release(TimeSpan.FromMilliseconds(17));
        Assert.True(sent.Count == 31 && sent[30] == 100);
    }

    public static void ASteadyFrameAllocatesNothing()
    {
        using (var nakama = new FakeNakama())
        {
            var match = nakama.Join();
            var link = nakama.Last;
            link.Sent = null;
            var world = new World { HasPacked = true };
            world.Packed.Set(new byte[] { 1, 4, 1, 0, 1, 4, 0 });
            link.Give(Op.World, world);
            world.Packed.Set(new byte[] { 4, 4 });
            world.Events.Add().Data.Set(new byte[8]);
            world.Verdicts.Add().Reason = "out_of_range";
            var envelope = FakeNakama.Wrap(Op.World, FakeNakama.Encode(world));
            var pong = FakeNakama.Wrap(Op.Pong, FakeNakama.Encode(new Pong { Id = Douki.Stream.KeepAliveId })); // Each Hit is kept until one.
            int x = 0, verdicts = 0;
            match.ReceivedWorld += update => x = update.Moved.Count > 0 ? update.Moved[0].X : x;
            match.ReceivedVerdict += verdict => verdicts++;
            var steer = new Steer();
            var hit = new Hit();
            Assert.Equal(0L, Assert.Allocated(1000, () =>
            {
                link.Give(envelope);
                link.Give(pong);
                match.Update();
                match.Send(steer);
                match.Send(hit);
            }));
            Assert.True(x == 2001 && verdicts == 2000);
        }
    }
}
