// A player in a console, who goes for the nearest coin or slime. Its arguments are the server's address and key.
using System;
using System.Linq;
using System.Threading;
using Douki;
using Douki.Smooth;
using Generated;

var server = new Server(args.ElementAtOrDefault(0) ?? "http://127.0.0.1:7350") { Key = args.ElementAtOrDefault(1) ?? "defaultkey" };
using var bot = await Adventurer.Enter(server, Guid.NewGuid().ToString(), CancellationToken.None);
double Distance(ShownEntity e) => Math.Sqrt(Math.Pow(e.Position.X - bot.Position.X, 2) + Math.Pow(e.Position.Y - bot.Position.Y, 2));

for (string shown = ""; bot.IsPlaying; Thread.Sleep(50))
{
    ShownEntity target = bot.Update().Where(e => e.As<Hero>() == null).MinBy(Distance);
    if (target == null) continue;
    // Now and then it steps aside, in case a rock is in the way.
    Point way = target.Position - bot.Position;
    if (Environment.TickCount64 % 4000 < 700) bot.View.Steer(-way.Y, way.X);
    else bot.View.Steer(way.X, way.Y);
    if (target.As<Slime>() != null && Distance(target) < 100) bot.Attack();
    if (shown != bot.Summary) Console.WriteLine(shown = bot.Summary);
}
