using System;

namespace Douki.Smooth
{
    // How each body walks.
    public sealed partial class BodySpace
    {
        // How many steps pass between two looks at whether a body's path still holds.
        private const int CheckEvery = 8;

        // How long a body may get no nearer.
        private const int GiveUpSeconds = 10;

        // As near as a chaser must come. Two bodies that touch can be over a unit apart, once their places are rounded.
        private const int LeastGap = 2;

        // The length of a direction that asks for a body's whole speed.
        private const long FullSteer = 1000;

        // Keeps a chaser's goal near its target. The further off that is, the more it may move before a new search.
        private void Watch(Body b)
        {
            b.Heading = default(Vector);
            b.Pace = b.Ahead = b.Dodge = 0;
            b.Blocked = b.Queued = false;
            b.Target = null;
            if (b.Told.Kind != OrderKind.Chasing) return;
            b.Target = Body(b.Told.Target);
            if (b.Target == null)
            {
                b.Stop();
                events.Add(new WalkEvent { Body = b.Id });
                return;
            }
            long moved = b.Goal.Distance(b.Target.At);
            if (moved > b.Centre.Distance(b.Target.At) / 8 || moved > 0 && b.Points.Count == 0)
            {
                b.Told.Goal = b.Target.At;
                b.Record = Smooth.Body.NoRecord;
                b.Resting = b.Caught;
                b.Lost = b.Lost || !Retarget(b);
            }
            if (b.Lost) b.Told.Goal = b.Target.At;
        }

        // Saves a search, where only the last leg of a path need change: the goal is in reach of the last corner, and not of the one before.
        // The path may then be at most half as long again as the straight line, since by now another way round may be far shorter.
        private bool Retarget(Body b)
        {
            int last = b.Points.Count - 1;
            if (last < 1) return false;
            Vector corner = b.Points[last - 1], before = last > 1 ? (Vector)b.Points[last - 2] : b.Centre;
            long beyond = b.Beyond - corner.Distance(b.Points[last]) + corner.Distance(b.Goal);
            if (2 * (b.Centre.Distance(b.Points[0]) + beyond) > 3 * b.Centre.Distance(b.Goal)) return false;
            Probe probe = Walls.Probe(b.Circle);
            if (!probe.Bounds.Holds(b.Goal) || !probe.Clear(corner, b.Goal) || probe.Clear(before, b.Goal)) return false;
            b.Beyond = beyond;
            b.Points[last] = b.Told.Goal;
            b.Short = false;
            return true;
        }

        // Works out where a body would go if it were alone.
        private void Aim(Body b)
        {
            long pace = Vector.Clamp(b.Speed, 0, Smooth.Body.MaxSpeed) * Fine / rate;
            if (b.DashSteps > 0)
            {
                Vector step = (Vector)b.DashLeft / b.DashSteps--;
                b.At = Walls.Probe(b.Circle).Move(b.At, b.At + step).Spot;
                b.DashLeft = (b.DashLeft - step).Spot;
                b.Record = Smooth.Body.NoRecord;
            }
            else if (b.Told.Kind == OrderKind.Steering)
            {
                b.Heading = b.Goal.Direction;
                b.Pace = pace * Math.Min(b.Goal.Length, FullSteer) / FullSteer;
            }
            else if (b.Walks) Pursue(b, Walls.Probe(b.Circle), pace);
            b.Place = b.Exact;
            b.Sight = b.Size * 5 / 4 + Math.Min(b.Pace, b.Size) + (b.Walks ? b.Size / 2 : 0);
            b.Jammed = b.Stalled > rate / 2;
        }

        // How far from its goal a body's centre may be when it arrives, in fine units.
        private static long NearEnough(Body b) =>
            b.Target == null ? Math.Max(b.Told.Within, 0) * Fine : Math.Max(b.Told.Within, LeastGap) * Fine + b.Size + b.Target.Size;

        private void Pursue(Body b, Probe probe, long pace)
        {
            Vector goal = b.Target == null ? b.Goal : b.Target.Centre;
            long contact = b.Target == null ? 0 : b.Size + b.Target.Size;
            if (b.Centre.Distance(goal) <= NearEnough(b) && (b.Caught || probe.Sees(b.At, goal)))
            {
                if (!b.Caught || b.Target == null) Finish(b, true);
                return;
            }
            if (b.Caught)
            {
                b.Begin(b.Told);
                b.Follow(goal.Spot); // The target has only just left, so there is no need to wait for the search.
            }
            if (b.Points.Count == 0) return;
            Review(b, probe);
            for (; ; pace -= b.Ahead)
            {
                Vector next = b.Points[0], way = next * Fine - b.Exact;
                b.Ahead = way.Length;
                bool far = b.Ahead > pace || b.Resting;
                if (far || b.Points.Count == 1 && !next.Is(b.At))
                {
                    b.Heading = way.Direction;
                    b.Pace = far ? pace : b.Ahead;
                    break;
                }
                b.MoveTo(probe, next * Fine);
                if (!next.Is(b.At))
                {
                    b.Lost = true;
                    break;
                }
                b.PassPoint();
                if (b.Points.Count > 0) continue;
                if (!b.Lost) Finish(b, false);
                return;
            }
            if (b.Target != null && b.Points.Count == 1) b.Pace = Math.Min(b.Pace, Math.Max(Fine, (goal * Fine - b.Exact).Length - contact));
            Measure(b, pace);
        }

        // Cuts a corner that is already behind a body, and notices when it has been pushed off its path.
        private void Review(Body b, Probe probe)
        {
            bool due = (steps + b.Id) % CheckEvery == 0;
            if (b.Points.Count > 1 && (due || (b.Points[0] - b.Centre).Shorter(4 * probe.Radius)) && probe.Clear(b.At, b.Points[1])) b.PassPoint();
            else if (due && !b.Lost) b.Lost = !probe.WithRadius(probe.Radius * 3 / 4).Clear(b.At, b.Points[0]); // What only brushes a corner slides past it.
        }

        // Counts the steps in which a body gets no nearer. After each second of those, one that is stuck tries the other side and a new path.
        private void Measure(Body b, long pace)
        {
            long left = b.Ahead + b.Beyond;
            if (left < b.Record - pace / 2 || left > b.Record + 16 * (b.Size + pace))
            {
                b.Record = left;
                b.Stalled = 0;
            }
            else if (b.Resting || pace == 0) return;
            else if (b.Stalled >= GiveUpSeconds * rate) Finish(b, false);
            else if (++b.Stalled % rate == 0 && b.Velocity.Length < pace / 4)
            {
                b.Side = -b.Side;
                b.Lost = true;
            }
        }

        private void Finish(Body b, bool arrived)
        {
            events.Add(new WalkEvent { Body = b.Id, Arrived = arrived });
            b.Follow();
            b.Resting = true;
            b.Lost = false;
            b.Short = !arrived;
            b.Caught = arrived && b.Target != null;
            b.Side = b.Pace = 0;
            b.Heading = default(Vector);
            if (b.Told.Kind == OrderKind.Going) b.Told.Kind = OrderKind.Idle;
            if (!arrived) b.Record = Smooth.Body.NoRecord;
        }

        // Lets a walker react to a neighbour: it follows one that goes its way, dodges one that can yield, and goes round one that will not.
        private void Notice(Body b, Body other)
        {
            if (!b.Walks || b.Caught || other == b.Target) return;
            Vector apart = other.Place - b.Place;
            long reach = b.Size + other.Size, distance = apart.Length;
            if (!b.Queued && b.Jammed && distance < reach + reach / 4 && Queues(b, other, reach))
            {
                b.Queued = true;
                b.Short |= other.Resting && other.Short;
            }
            long ahead = apart.Dot(b.Heading) / One, aside = b.Heading.Cross(apart) / One;
            if (ahead <= 0 || Math.Abs(aside) >= reach) return;
            if (other.Pace > 0 && other.Walks) b.Stalled = Math.Min(b.Stalled, Math.Max(other.Stalled, rate)); // Waiting for traffic is no reason to give up.
            if (distance < reach - reach / 8) b.Pace /= 2; // Or the weight of a crowd would press its front into each other.
            long gap = ahead - Vector.Root(reach * reach - aside * aside), agreement = other.Heading.Dot(b.Heading);
            if (gap >= b.Ahead) return;
            // All lean a little to one side, so that two crowds form lanes.
            long lean = (Math.Sign(reach / 8 - aside) | 1) * One * (reach - Math.Abs(aside)) / reach;
            if (agreement > One * One / 4 && 4L * other.Speed > 3L * b.Speed && !other.Resting)
            {
                if (ahead <= reach / 2) return;
                b.Pace = Math.Min(b.Pace, Math.Max(0, gap + other.Velocity.Dot(b.Heading) / One + b.Pace / 4));
                if (other.Jammed) b.Dodge += lean;
            }
            else if ((b.Jammed || other.Jammed) && !other.Fixed && agreement < -One * One / 4 && !b.Shares(other)) b.Dodge += One;
            else if (other.Holds(b))
            {
                Vector straight = apart * Vector.Root(Math.Max(0, distance * distance - reach * reach)), across = apart.Normal * reach;
                Vector left = (straight + across).Direction, right = (straight - across).Direction;
                if (!b.Blocked || left.Dot(b.Heading) < b.LeftDetour.Dot(b.Heading)) b.LeftDetour = left;
                if (!b.Blocked || right.Dot(b.Heading) < b.RightDetour.Dot(b.Heading)) b.RightDetour = right;
                b.Blocked = true;
            }
            else if (ahead < b.Ahead) b.Dodge += lean;
        }

        // Whether a neighbour keeps a body from getting nearer for good.
        private bool Queues(Body b, Body other, long reach)
        {
            Vector end = b.Points.Count > 0 ? b.Points[b.Points.Count - 1] : b.Told.Goal;
            long own = end.Distance(b.At), others = end.Distance(other.At);
            return (b.Shares(other) && (other.Resting && others < own || own < reach) || other.Fixed && others < reach)
                && Walls.Probe(b.Circle).Sees(b.At, other.At);
        }

        // Takes a body's own step, which may overlap others.
        private void Advance(Body b)
        {
            if (b.Queued && b.Target == null) Finish(b, !b.Short);
            else if (b.Queued)
            {
                if (b.Short && !b.Resting) events.Add(new WalkEvent { Body = b.Id }); // It keeps its path, to move up when those before it leave.
                b.Resting = true;
                b.Pace = 0;
            }
            else if (b.Walks && !b.Caught && (b.Points.Count > 0 || b.Lost)) b.Resting = false;
            Vector heading = b.Heading;
            if (!b.Blocked || b.Pace == 0) b.Side = 0;
            else
            {
                // It keeps to one side until it is past, or it would dither between two who stand together.
                if (b.Side == 0) b.Side = Math.Sign((b.LeftDetour - b.RightDetour).Dot(heading)) | 1;
                heading = b.Side > 0 ? b.LeftDetour : b.RightDetour;
            }
            if (b.Dodge != 0) heading = (heading + heading.Normal * Vector.Clamp(b.Dodge, -One, One) / One).Direction;
            Vector step = heading * b.Pace / One;
            b.Place += b.Pace > 0 && !heading.Is(b.Heading) ? (step + b.Velocity) / 2 : step;
        }
    }
}
