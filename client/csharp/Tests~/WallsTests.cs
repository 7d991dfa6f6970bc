using System;
using System.IO;
using System.Linq;
using Douki.Smooth;
using Douki.Wire;

public static class WallsTests
{
    public static Wall Rectangle(int x, int y, int width, int depth, int height = 0) => new Wall
    {
        Points = new[] { new[] { x, y }, new[] { x + width, y }, new[] { x + width, y + depth }, new[] { x, y + depth } },
        Height = height,
    };

    static int[] Numbers(Json list) => list.Items.Select(number => number.AsInt32()).ToArray();

    public static void SlidesAreTheServers()
    {
        int count = 0;
        foreach (var map in Json.Parse(File.ReadAllText(Assert.RepositoryFile("sync/walls/testdata/slides.json"))).Items)
        {
            var walls = new Walls(map["walls"].Items.Select(wall => new Wall { Points = wall["points"].Items.Select(Numbers).ToArray(), Height = wall["height"].AsInt32() }));
            foreach (int[] slide in map["slides"].Items.Select(Numbers))
            {
                Spot got = walls.Slide(new Spot(slide[0], slide[1]), new Spot(slide[2], slide[3]), slide[4], Numbers(map["bounds"]));
                Assert.Equal(slide[5] + " " + slide[6], got.X + " " + got.Y, "slide " + count++);
            }
        }
        Assert.Equal(600, count, "the slides");
    }

    public static void ALowWallStopsOnlyWhatIsBelowItsTop()
    {
        var walls = new Walls(new[] { Rectangle(900, 0, 20, 100), Rectangle(300, 0, 20, 100, 50) });
        Assert.True(walls.Contains(new Spot(300, 50), 49) && !walls.Contains(new Spot(310, 50), 50) && !walls.Contains(new Spot(299, 50), 0), "containment");
        Assert.True(walls.Cast(new Spot(0, 50), new Spot(1000, 50), 0, 0, out Contact low) && low.Wall == 1 && low.At.X == 300, "a low ray");
        Assert.True(walls.Cast(new Spot(0, 50), new Spot(1000, 50), 0, 200, out Contact high) && high.Wall == 0 && high.SideFrom.X == 900, "a rising ray");
        Assert.False(new Walls(new Wall[0]).Cast(new Spot(0, 0), new Spot(9, 9), 0, 0, out high), "an empty map stops a ray");
    }

    public static void ASpaceRefusesDamagedBytesAndUnknownDoors()
    {
        var space = new BodySpace(null, 20);
        space.Add(1, new Circle(new Spot(0, 0), 10), speed: 100).GoTo(new Spot(500, 0));
        space.Step();
        byte[] saved = space.Save();
        foreach (int length in Enumerable.Range(1, saved.Length - 1)) Assert.Throws<FormatException>(() => space.Load(saved.Take(length).ToArray()));
        Assert.Throws<ArgumentException>(() => space.SetDoor("gate", true));
        Assert.True(space.Save().SequenceEqual(saved), "it is as it was");
    }

    public static void APointThatNoMapHasIsRefused()
    {
        Assert.Throws<ArgumentException>(() => new Walls(new[] { Rectangle(1 << 24, 0, 1, 1) }));
        Assert.Throws<ArgumentException>(() => new Walls(new[] { new Wall { Points = new[] { new[] { 1 } } } }));
    }
}
