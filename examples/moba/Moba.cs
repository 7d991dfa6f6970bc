using System;
using System.Linq;
using Douki;
using Douki.Smooth;
using Turn = Douki.Wire.Turn;

namespace Moba
{
    /// <summary>The game of moba.go.</summary>
    public class Game : Arena, IGame
    {
        const int TurnsPerSecond = 30, Heroes = 6, PerWave = 4, WaveTurns = 5 * TurnsPerSecond, GateTurn = 15 * TurnsPerSecond;
        const int Sight = 160, DashReach = 200;

        // By Role. A reach is from the centre.
        static readonly int[] Radii = { 16, 40, 10 }, Speeds = { 180, 0, 120 }, Healths = { 300, 1500, 60 };
        static readonly int[] Reaches = { 60, 130, 24 }, Damages = { 25, 15, 10 };

        static readonly Walls Map = new Walls(new[]
        {
            Polygon(null, 780, 150, 820, 150, 820, 340, 780, 340),
            Polygon("gate", 790, 340, 810, 340, 810, 460, 790, 460),
            Polygon(null, 780, 460, 820, 460, 820, 650, 780, 650),
            Polygon(null, 400, 330, 520, 380, 470, 490, 380, 440),
            Polygon(null, 1200, 470, 1080, 420, 1130, 310, 1220, 360),
        }).Within(new[] { 0, 0, 1600, 800 });

        /// <summary>It is as of the last step, for drawing. Each step loads it from the state, so it rolls back with the rest.</summary>
        public readonly BodySpace Space = new BodySpace(Map, TurnsPerSecond);

        readonly Ops ops = new Ops();

        /// <summary>Odd slots are team 1, and even ones team 2.</summary>
        public Game()
        {
            for (int i = 0; i < Heroes; i++) Enlist(Role.Hero, 1 + i % 2);
            Enlist(Role.Base, 1);
            Enlist(Role.Base, 2);
            Bodies.Set(Space.Save());
        }

        /// <summary>The nth op of a simple player.</summary>
        public static byte[] BotOp(uint slot, int n)
        {
            long phase = (n + slot) % 16;
            if (phase < 4) return new Walk { X = 800, Y = 100 * (int)slot }.ToOp();
            return phase < 8 ? new Dash { Dx = 100 - n % 200, Dy = 90 }.ToOp() : new Hunt { Target = slot % Heroes + 1 }.ToOp();
        }

        public void Step(Turn turn)
        {
            if (Winner != 0) return;
            Space.Load(Bodies.ToArray());
            foreach (var sent in ops.In(turn))
            {
                if (sent.Slot <= Heroes) Obey(Fighters[(int)sent.Slot - 1], sent.Op, turn.Number);
            }
            for (int i = 0; i < 2 * PerWave && turn.Number % WaveTurns == 1; i++) Enlist(Role.Minion, 1 + i % 2);
            Space.SetDoor("gate", turn.Number >= GateTurn);
            foreach (Fighter fighter in Fighters) Fight(fighter, turn.Number);
            Bury();
            Space.Step();
            Bodies.Set(Space.Save());
        }

        static Wall Polygon(string door, params int[] xy) =>
            new Wall { Door = door, Points = Enumerable.Range(0, xy.Length / 2).Select(i => new[] { xy[2 * i], xy[2 * i + 1] }).ToArray() };

        // Where the base of team 1 or 2 stands.
        static Spot Home(int team) => new Spot(1400 * team - 1300, 400);

        static int Limited(int n) => Math.Min(Math.Max(n, -DashReach), DashReach);

        void Enlist(Role role, int team)
        {
            Fighter fighter = Fighters.Add();
            fighter.Id = ++LastId;
            fighter.Role = role;
            Place(fighter, team);
        }

        // Puts it on top of its base, which pushes it out.
        void Place(Fighter fighter, int team)
        {
            int role = (int)fighter.Role;
            fighter.Health = Healths[role];
            Space.Add(fighter.Id, new Circle(Home(team), Radii[role]), Speeds[role], team, fighter.Role == Role.Base);
        }

        void Obey(Fighter hero, object op, uint turn)
        {
            Body body = Space.Body(hero.Id);
            if (op is Walk walk) body.GoTo(new Spot(walk.X, walk.Y));
            else if (op is Hunt hunt) body.Chase(hunt.Target, 30);
            else if (op is Dash dash && turn >= hero.DashesAt)
            {
                body.Dash(new Spot(Limited(dash.Dx), Limited(dash.Dy)), 6);
                hero.DashesAt = turn + 3 * TurnsPerSecond;
            }
        }

        void Fight(Fighter fighter, uint turn)
        {
            Body body = Space.Body(fighter.Id);
            if (fighter.Role == Role.Minion)
            {
                Body foe = Foe(body, Sight);
                if (foe != null) body.Chase(foe.Id, 8);
                else body.GoTo(Home(3 - body.Layer), 100);
            }
            Body near = Foe(body, Reaches[(int)fighter.Role]);
            if (near == null || turn < fighter.StrikesAt) return;
            Fighters.First(other => other.Id == near.Id).Health -= Damages[(int)fighter.Role];
            fighter.StrikesAt = turn + TurnsPerSecond;
        }

        // The oldest of the other team that is within a distance, and not behind a wall.
        Body Foe(Body body, int distance) =>
            Space.Overlap(new Circle(body.At, distance, ignores: 1u << body.Layer)).Find(other => Space.Walls.Clear(new Circle(body.At, 0), other.At));

        void Bury()
        {
            foreach (Fighter fighter in Fighters.Where(fighter => fighter.Health <= 0))
            {
                int team = Space.Body(fighter.Id).Layer;
                if (fighter.Role == Role.Hero) Place(fighter, team);
                else if (fighter.Role == Role.Base) Winner = 3 - team;
                else Space.Remove(fighter.Id);
            }
            Fighters.RemoveAll(fighter => fighter.Health <= 0);
        }
    }
}
