using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Douki;
using Douki.Smooth;
using Douki.Wire;

/// <summary>What the shared cases of drawing.txt cannot hold.</summary>
public static class WorldViewTests
{
    sealed class Source : ISession, IMaps
    {
        public readonly Queue<object> Inbox = new Queue<object>();
        public int Fetches, FailingFetches, Sent;

        public Source(string authority)
        {
            Welcome = new Welcome
            {
                Slot = 1,
                Entity = 1,
                Label = "{\"douki\":1,\"tick_rate\":20,\"world\":{\"authority\":\"" + authority + "\",\"max_speed\":500,\"bounds\":[-900,-900,900,900],\"map\":\"yard\"}}",
            };
            var first = new World { Tick = 1, Radius = 10 };
            first.Entered.Add().Id = 1;
            Inbox.Enqueue(first);
        }

        public Welcome Welcome { get; }

        public object Poll() => Inbox.Count > 0 ? Inbox.Dequeue() : null;

        public bool Send(IMessage message) => ++Sent > 0;

        public Task<Walls> Map(string name) => ++Fetches <= FailingFetches
            ? Task.FromException<Walls>(new DoukiException("http", "no answer"))
            : Task.FromResult(new Walls(new[] { new Wall { Points = WallsTests.Rectangle(150, -500, 20, 1000).Points, Door = "gate" } }));
    }

    public static void WallsAreFetchedUntilTheyCome()
    {
        var source = new Source("client") { FailingFetches = 1 };
        var view = new WorldView(source);
        int faults = 0;
        view.Received += e => faults += e is Fault ? 1 : 0;
        for (int ms = 0; ms <= 3000; ms += 100)
        {
            view.Update(TimeSpan.FromMilliseconds(ms));
            if (view.Walls != null) view.Steer(1, 0);
        }
        Assert.Equal("1 2 140", faults + " " + source.Fetches + " " + Math.Round(view.Own.Position.X));
    }

    public static void TheWallsFollowTheDoors()
    {
        var source = new Source("client");
        var view = new WorldView(source);
        for (uint tick = 2; tick <= 4; tick++)
        {
            var update = new World { Tick = tick };
            (tick == 3 ? update.Closed : update.Opened).Add(0);
            source.Inbox.Enqueue(update); // The first comes before the walls do.
            view.Update(TimeSpan.FromMilliseconds(50 * tick));
            Assert.Equal(tick != 3, view.Walls.IsOpen("gate"));
        }
    }

    public static void ASteadyFrameAllocatesNothing()
    {
        foreach (string authority in new[] { "client", "server" })
        {
            var source = new Source(authority);
            var view = new WorldView(source);
            var update = new World { Tick = 1 };
            int frame = 0, notices = 0;
            view.Entered += entity => notices++;
            view.Left += entity => notices++;
            Assert.Equal(0L, Assert.Allocated(1500, () =>
            {
                if (++frame % 3 == 0)
                {
                    uint tick = update.Tick + 1;
                    update.Clear();
                    update.Tick = update.SeqTick = tick;
                    update.Seq = authority == "server" ? (uint)source.Sent : 0;
                    update.Entered.Add().Id = tick;
                    if (tick > 10) update.Left.Add(tick - 9);
                    Moved moved = update.Moved.Add();
                    moved.Id = tick - 1;
                    moved.X = frame % 100;
                    source.Inbox.Enqueue(update);
                }
                view.Steer(Math.Cos(frame / 20.0), Math.Sin(frame / 20.0));
                view.Update(TimeSpan.FromTicks(frame * TimeSpan.TicksPerSecond / 60));
            }));
            Assert.True(notices > 1900 && source.Sent > 2900 && view.Walls != null, "it has been drawing, under " + authority + " authority");
        }
    }
}
