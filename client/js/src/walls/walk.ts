import { type Mover, maxSpeed, noRecord } from "./body.js";
import { sees } from "./point.js";
import type { Probe } from "./probe.js";
import {
  clamp,
  direction,
  distance,
  div,
  dot,
  fine,
  holds,
  length,
  minus,
  one,
  origin,
  over,
  type Point,
  plus,
  root,
  same,
  shorter,
} from "./vector.js";
import type { Walls } from "./walls.js";

/** How many steps pass between two looks at whether a body's path still holds. */
const checkEvery = 8;
/** How long a body may get no nearer. */
const giveUpSeconds = 10;
/** As near as a chaser must come. Two bodies that touch can be over a unit apart, once their places are rounded. */
const leastGap = 2;
/** The length of a direction that asks for a body's whole speed. */
const fullSteer = 1000;

/** It says that a body's walk has ended. */
export interface WalkEvent {
  readonly body: number;
  /**
   * A body has arrived when it is at its goal, or as near as those that came before it allow. One that chases arrives each
   * time that it catches up. Its goal is unreachable when it has come as near as the walls allow, has been held up for ten
   * seconds, or its target is gone.
   */
  readonly kind: "arrived" | "unreachable";
}

/** How far from its goal a body's centre may be when it arrives, in fine units. */
export function nearEnough({ within, size, target }: Mover): number {
  return target ? Math.max(within, leastGap) * fine + size + target.size : Math.max(within, 0) * fine;
}

/** One step of a Space, as each body's own walking sees it. */
export class Walking {
  readonly events: WalkEvent[] = [];

  constructor(
    readonly walls: Walls,
    readonly rate: number,
    readonly step: number,
  ) {}

  /** Keeps a chaser's goal near its target. The further off that is, the more it may move before a new search. */
  watch(b: Mover, target: Mover | undefined): void {
    b.heading = origin;
    b.pace = b.ahead = b.dodge = 0;
    b.detours = undefined;
    b.queued = false;
    b.target = target;
    if (b.kind !== "chasing") return;
    if (!target) {
      b.stop();
      this.events.push({ body: b.id, kind: "unreachable" });
      return;
    }
    const now = target.at();
    const moved = distance(b.goal, now);
    if (b.lost) b.goal = now;
    if (moved > div(distance(b.at(), now), 8) || (moved > 0 && b.points.length === 0)) {
      [b.goal, b.record, b.resting] = [now, noRecord, b.caught];
      b.lost ||= !this.#retarget(b);
    }
  }

  /**
   * Saves a search, where only the last leg of a path need change: the goal is in reach of the last corner, and not of the one before.
   * The path may then be at most half as long again as the straight line, since by now another way round may be far shorter.
   */
  #retarget(b: Mover): boolean {
    const [next, corner, end, goal] = [b.points[0], b.points.at(-2), b.points.at(-1), b.goal];
    if (!next || !corner || !end) return false;
    const way = distance(b.at(), next) + b.beyond - distance(corner, end) + distance(corner, goal);
    if (2 * way > 3 * distance(b.at(), goal)) return false;
    const [probe, before] = [this.walls.probe(b), b.points.at(-3) ?? b.at()];
    if (!holds(probe.bounds, goal.x, goal.y) || !probe.clear(corner, goal) || probe.clear(before, goal))
      return false;
    b.follow([...b.points.slice(0, -1), b.goal]);
    b.short = false;
    return true;
  }

  /** Works out where a body would go if it were alone. */
  aim(b: Mover): void {
    const pace = div(clamp(b.speed, 0, maxSpeed) * fine, this.rate);
    if (b.dashSteps > 0) {
      const step = over(b.dashBy, b.dashSteps);
      const { x, y } = this.walls.probe(b).move(b.at(), plus(b.at(), step));
      [b.x, b.y, b.dashBy, b.record] = [x | 0, y | 0, minus(b.dashBy, step), noRecord];
      b.dashSteps--;
    } else if (b.kind === "steering") {
      b.bearing ??= direction(b.goal.x, b.goal.y);
      b.heading = b.bearing;
      b.pace = div(pace * Math.min(length(b.goal.x, b.goal.y), fullSteer), fullSteer);
    } else if (b.walks()) this.#pursue(b, this.walls.probe(b), pace);
    b.placeX = b.exactX();
    b.placeY = b.exactY();
    b.sight = ((b.size * 5) >> 2) + Math.min(b.pace, b.size) + (b.walks() ? b.size >> 1 : 0);
    b.jammed = b.stalled > this.rate >> 1;
  }

  #pursue(b: Mover, probe: Probe, whole: number): void {
    const goal = b.target?.at() ?? b.goal;
    const contact = b.target ? b.size + b.target.size : 0;
    if (distance(b.at(), goal) <= nearEnough(b) && (b.caught || sees(probe, b.at(), goal))) {
      if (!b.caught || !b.target) this.#finish(b, "arrived");
      return;
    }
    if (b.caught) {
      b.restart(true);
      b.follow([goal]); // The target has only just left, so there is no need to wait for the search.
    }
    if (b.points.length === 0) return;
    this.#review(b, probe);
    let pace = whole;
    for (let next = b.points[0]; next; next = b.points[0]) {
      const x = next.x * fine - b.exactX();
      const y = next.y * fine - b.exactY();
      b.ahead = length(x, y);
      const far = b.ahead > pace || b.resting;
      if (far || (b.points.length === 1 && !same(b.at(), next))) {
        b.heading = direction(x, y);
        b.pace = far ? pace : b.ahead;
        break;
      }
      b.moveTo(probe, next.x * fine, next.y * fine);
      if (!same(b.at(), next)) {
        b.lost = true;
        break;
      }
      b.follow(b.points.slice(1));
      if (b.points.length === 0) {
        if (!b.lost) this.#finish(b, "unreachable");
        return;
      }
      pace -= b.ahead;
    }
    if (b.target && b.points.length === 1) {
      b.pace = Math.min(
        b.pace,
        Math.max(fine, length(goal.x * fine - b.exactX(), goal.y * fine - b.exactY()) - contact),
      );
    }
    this.#measure(b, pace);
  }

  /** Cuts a corner that is already behind a body, and notices when it has been pushed off its path. */
  #review(b: Mover, probe: Probe): void {
    const next = b.points[0] as Point;
    const after = b.points[1];
    const due = (this.step + b.id) % checkEvery === 0;
    if (
      after &&
      (due || shorter(next.x - b.x, next.y - b.y, 4 * probe.radius)) &&
      probe.clear(b.at(), after)
    ) {
      b.follow(b.points.slice(1));
    } else if (due && !b.lost) {
      // What only brushes a corner slides past it.
      b.lost = !probe.with({ radius: (probe.radius * 3) >> 2 }).clear(b.at(), next);
    }
  }

  /** Counts the steps in which a body gets no nearer. After each second of those, one that is stuck tries the other side and a new path. */
  #measure(b: Mover, pace: number): void {
    const left = b.ahead + b.beyond;
    if (left < b.record - div(pace, 2) || left > b.record + 16 * (b.size + pace)) {
      b.record = left;
      b.stalled = 0;
    } else if (b.resting || pace === 0) return;
    else if (b.stalled >= giveUpSeconds * this.rate) this.#finish(b, "unreachable");
    else if (++b.stalled % this.rate === 0 && length(b.velocityX, b.velocityY) < div(pace, 4)) {
      b.side = -b.side | 0;
      b.lost = true;
    }
  }

  #finish(b: Mover, kind: WalkEvent["kind"]): void {
    this.events.push({ body: b.id, kind });
    b.follow([]);
    b.short = kind === "unreachable";
    b.caught = !b.short && b.target !== undefined;
    [b.resting, b.lost, b.side, b.heading, b.pace] = [true, false, 0, origin, 0];
    if (b.kind === "going") b.kind = "idle";
    if (b.short) b.record = noRecord;
  }

  /** Lets a walker react to a neighbour: it follows one that goes its way, dodges one that can yield, and goes round one that will not. */
  notice(b: Mover, other: Mover): void {
    if (!b.walks() || b.caught || other === b.target) return;
    const x = other.placeX - b.placeX;
    const y = other.placeY - b.placeY;
    const reach = b.size + other.size;
    if (!b.queued && b.jammed && shorter(x, y, reach + (reach >> 2)) && this.#queues(b, other, reach)) {
      b.queued = true;
      b.short ||= other.resting && other.short;
    }
    const { heading } = b;
    const ahead = div(x * heading.x + y * heading.y, one);
    const aside = div(heading.x * y - heading.y * x, one);
    if (ahead <= 0 || Math.abs(aside) >= reach) return;
    // Waiting for traffic is no reason to give up.
    if (other.pace > 0 && other.walks()) b.stalled = Math.min(b.stalled, Math.max(other.stalled, this.rate));
    // Without this, the weight of a crowd would press its front into each other.
    if (shorter(x, y, reach - (reach >> 3))) b.pace = div(b.pace, 2);
    const gap = ahead - root(reach * reach - aside * aside);
    if (gap >= b.ahead) return;
    const agreement = dot(other.heading, heading);
    // All lean a little to one side, so that two crowds form lanes.
    const lean = div((Math.sign((reach >> 3) - aside) | 1) * one * (reach - Math.abs(aside)), reach);
    if (agreement > (one * one) / 4 && 4 * other.speed > 3 * b.speed && !other.resting) {
      if (ahead <= reach >> 1) return;
      const room = gap + div(other.velocityX * heading.x + other.velocityY * heading.y, one) + div(b.pace, 4);
      b.pace = Math.min(b.pace, Math.max(0, room));
      if (other.jammed) b.dodge += lean;
    } else if (
      (b.jammed || other.jammed) &&
      !other.fixed &&
      agreement < (-one * one) / 4 &&
      !b.shares(other)
    ) {
      b.dodge += one;
    } else if (other.holds(b)) {
      const along = root(Math.max(0, length(x, y) * length(x, y) - reach * reach));
      const detour = (side: number, old: Point | undefined) => {
        const tangent = direction(x * along - side * y * reach, y * along + side * x * reach);
        return old && dot(old, heading) <= dot(tangent, heading) ? old : tangent;
      };
      b.detours = [detour(1, b.detours?.[0]), detour(-1, b.detours?.[1])];
    } else if (ahead < b.ahead) b.dodge += lean;
  }

  /** Whether a neighbour keeps a body from getting nearer for good. */
  #queues(b: Mover, other: Mover, reach: number): boolean {
    const end = b.points.at(-1) ?? b.goal;
    const own = distance(b.at(), end);
    const others = distance(other.at(), end);
    const bars =
      (b.shares(other) && ((other.resting && others < own) || own < reach)) ||
      (other.fixed && others < reach);
    return bars && sees(this.walls.probe(b), b.at(), other.at());
  }

  /** Takes a body's own step, which may overlap others. */
  advance(b: Mover): void {
    if (b.queued && !b.target) this.#finish(b, b.short ? "unreachable" : "arrived");
    else if (b.queued) {
      // It keeps its path, to move up when those before it leave.
      if (b.short && !b.resting) this.events.push({ body: b.id, kind: "unreachable" });
      [b.resting, b.pace] = [true, 0];
    } else if (b.walks() && !b.caught && (b.points.length > 0 || b.lost)) b.resting = false;
    let { heading } = b;
    if (!b.detours || b.pace === 0) b.side = 0;
    else {
      // It keeps to one side until it is past, or it would dither between two who stand together.
      b.side ||= Math.sign(dot(b.detours[0], heading) - dot(b.detours[1], heading)) | 1;
      heading = b.detours[b.side > 0 ? 0 : 1];
    }
    if (b.dodge !== 0) {
      const lean = clamp(b.dodge, -one, one);
      heading = direction(heading.x + div(-heading.y * lean, one), heading.y + div(heading.x * lean, one));
    }
    const x = div(heading.x * b.pace, one);
    const y = div(heading.y * b.pace, one);
    const eases = b.pace > 0 && !same(heading, b.heading);
    b.placeX += eases ? div(x + b.velocityX, 2) : x;
    b.placeY += eases ? div(y + b.velocityY, 2) : y;
  }
}
