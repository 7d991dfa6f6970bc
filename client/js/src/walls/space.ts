import { type Body, type BodyOptions, Mover, noRecord } from "./body.js";
import { Crowd } from "./crowd.js";
import { Segment } from "./edge.js";
import { stride } from "./probe.js";
import { decode, encode } from "./save.js";
import {
  clamp,
  distance,
  fine,
  minus,
  type Point,
  plus,
  root,
  scale,
  shifted,
  shorter,
  whole,
} from "./vector.js";
import { nearEnough, type WalkEvent, Walking } from "./walk.js";
import { type Circle, radiusOf, type Walls } from "./walls.js";

/** What a sweep met first: a body, or the wall with an index in `list`. */
export interface Hit {
  readonly body?: Body;
  readonly wall?: number;
  /** Where the circle's centre has come to. */
  readonly at: Point;
}

const heeds = ({ ignores = 0 }: Circle, b: Body): boolean => ((ignores >>> b.layer) & 1) === 0;

/**
 * Bodies among walls. They slide along those, push each other apart, and walk where they are told.
 * All that a step depends on is in `save`, besides the walls, the bounds, the rate and the budget.
 */
export class Space {
  /** The work that path searches may take in a step. Bodies take turns, and wait for a later step once it is spent. */
  budget = 200_000;
  #walls: Walls;
  readonly #rate: number;
  #bodies: Mover[] = [];
  #steps = 0;
  /** What searches took beyond the budget. */
  #debt = 0;
  /** The last body that got a search. */
  #served = 0;
  readonly #crowd = new Crowd();

  constructor(walls: Walls, stepsPerSecond: number) {
    this.#walls = walls;
    this.#rate = Math.max(stepsPerSecond | 0, 1);
  }

  /** Its walls, with the doors as they are now. */
  get walls(): Walls {
    return this.#walls;
  }

  /** By id. `add` and `remove` change the list. */
  get bodies(): readonly Body[] {
    return this.#bodies;
  }

  /** Opens or closes a door, and throws if there is none of that name. Bodies then look for new paths. */
  setDoor(door: string, open: boolean): void {
    const before = this.#walls;
    this.#walls = before.withDoor(door, open);
    for (const b of this.#bodies)
      if (this.#walls !== before && b.walks()) [b.lost, b.record] = [true, noRecord];
  }

  /** Puts a body in, in place of any with that id. */
  add(
    id: number,
    { x, y, radius = 0, z = 0, ignores = 0, layer = 0, speed = 0, fixed = false }: BodyOptions,
  ): Body {
    const b = Object.assign(new Mover(id >>> 0), { x, y, radius, z, ignores, layer, speed, fixed });
    this.remove(b.id);
    this.#bodies.splice(this.#indexOf(b.id), 0, b);
    return b;
  }

  /** Takes a body out, if it is there. */
  remove(id: number): void {
    if (this.#find(id)) this.#bodies.splice(this.#indexOf(id), 1);
  }

  body(id: number): Body | undefined {
    return this.#find(id);
  }

  /** Moves every body once. None ends in a wall. */
  step(): WalkEvent[] {
    const bodies = this.#tidied();
    const walking = new Walking(this.#walls, this.#rate, ++this.#steps);
    for (const b of bodies) walking.watch(b, b.kind === "chasing" ? this.#find(b.targetId) : undefined);
    this.#plan();
    for (const b of bodies) walking.aim(b);
    this.#crowd.pair(bodies);
    if (bodies.some((b) => b.walks())) {
      this.#crowd.forEach((a, b) => {
        walking.notice(a, b);
        walking.notice(b, a);
      });
    }
    for (const b of bodies) walking.advance(b);
    this.#crowd.separate();
    for (const b of bodies) {
      const x = b.exactX();
      const y = b.exactY();
      b.moveTo(this.#walls.probe(b), b.placeX, b.placeY);
      b.velocityX = clamp(b.exactX() - x, 0 - b.pace, b.pace);
      b.velocityY = clamp(b.exactY() - y, 0 - b.pace, b.pace);
    }
    return walking.events;
  }

  /** The pairs of bodies that collide and are at most a unit apart. Each has the lower id first, and they are in order. */
  touching(): [number, number][] {
    const pairs: [number, number][] = [];
    for (const b of this.#tidied()) [b.placeX, b.placeY, b.sight] = [b.exactX(), b.exactY(), b.size + fine];
    this.#crowd.pair(this.#bodies);
    this.#crowd.forEach((a, b) => {
      const touch = shorter(a.placeX - b.placeX, a.placeY - b.placeY, a.size + b.size + fine + 1);
      if (touch) pairs.push([Math.min(a.id, b.id), Math.max(a.id, b.id)]);
    });
    return pairs.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  }

  /** The bodies that a circle overlaps or touches, by id. Its radius may be any size. */
  overlap(circle: Circle): Body[] {
    const [at, reach] = [whole(circle), ((circle.radius ?? 0) | 0) * fine];
    return this.#tidied().filter((b) => heeds(circle, b) && distance(at, b.at()) <= reach + b.size);
  }

  /** The first wall or body that a circle meets on its straight way to a place. It passes through the body with the id `skip`. */
  sweep(circle: Circle, to: Point, skip?: number): Hit | undefined {
    const [from, contact] = [whole(circle), this.#walls.sweep(circle, to)];
    let hit: Hit | undefined = contact && { wall: contact.wall, at: contact.at };
    let least = distance(from, hit?.at ?? whole(to)) + 1;
    const way = new Segment(from, plus(from, stride(minus(whole(to), from))));
    for (const b of this.#tidied()) {
      const [at, reach] = [b.at(), radiusOf(circle) + radiusOf(b)];
      if (
        b.id === skip ||
        !heeds(circle, b) ||
        !way.nears(new Segment(at, at), reach) ||
        !way.cuts(at.x, at.y, reach)
      )
        continue;
      const [ahead, aside] = [
        scale(way.ahead(at.x, at.y), fine, way.length),
        scale(way.side(at.x, at.y), fine, way.length),
      ];
      const gone = Math.max(0, ahead - root(Math.max(0, reach * fine * reach * fine - aside * aside)));
      if (gone >= least) continue;
      least = gone;
      hit = { body: b, at: whole(shifted(from, { x: way.alongX, y: way.alongY }, gone, way.length * fine)) };
    }
    return hit;
  }

  /** Its bodies, their orders and paths, and its doors. The bytes are the same in every language. */
  save(): Uint8Array {
    return encode({
      steps: this.#steps,
      debt: this.#debt,
      served: this.#served,
      open: this.#walls.open(),
      bodies: this.#bodies,
    });
  }

  /** Replaces all that `save` gives, so find its bodies anew. No bytes at all are a new Space. If it throws, nothing has changed. */
  load(data: Uint8Array): void {
    const { steps, debt, served, open, bodies } = decode(data);
    [this.#steps, this.#debt, this.#served, this.#bodies] = [steps, debt, served, bodies];
    this.#walls = this.#walls.withOpen(open);
  }

  /** Drops any fractions that the game put into its bodies, which no other language could have. */
  #tidied(): Mover[] {
    for (const b of this.#bodies) {
      b.x |= 0;
      b.y |= 0;
      b.speed |= 0;
      b.size = radiusOf(b) * fine;
    }
    return this.#bodies;
  }

  /** Finds paths for the bodies that need one, beginning after the last that got one. */
  #plan(): void {
    const [bodies, first] = [this.#bodies, this.#indexOf(this.#served + 1)];
    this.#debt = Math.max(0, this.#debt - this.budget);
    for (let i = 0; i < bodies.length && this.#debt < this.budget; i++) {
      const b = bodies[(first + i) % bodies.length];
      if (!b?.lost || b.resting) continue;
      const { points, work } = this.#walls.path(b, b.goal);
      b.follow(points);
      b.short = distance(points.at(-1) ?? b.goal, b.goal) > nearEnough(b);
      b.lost = false;
      this.#served = b.id;
      this.#debt += work;
    }
  }

  #find(id: number): Mover | undefined {
    const found = this.#bodies[this.#indexOf(id)];
    return found?.id === id ? found : undefined;
  }

  /** Where the body with an id is, or would go. */
  #indexOf(id: number): number {
    let low = 0;
    for (let high = this.#bodies.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.#bodies[middle] as Mover).id < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
