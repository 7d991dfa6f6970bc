import { create } from "@bufbuild/protobuf";
import { parseLabel } from "../client/label.js";
import type { Link } from "../runner/link.js";
import { defaultEasing, type Easing } from "../smooth/easing.js";
import type { Entity } from "../smooth/interpolator.js";
import { MovePredictor } from "../smooth/move.js";
import { clamp, type Point, type Pose } from "../smooth/point.js";
import { fullSteer, SteerPredictor } from "../smooth/steer.js";
import type { Bounds, Walls } from "../walls/walls.js";
import { type Correction, type World, WorldSchema } from "../wire/douki_pb.js";

/** This share of top speed passes the server's check, though rounding to whole units lengthens a path. */
const walkShare = 0.95;
/** The most of one frame that is walked. */
const maxWalkMs = 500;

/** The settings of a match's world. */
export interface Terms {
  readonly tickRate: number;
  readonly authority: string;
  readonly maxSpeed: number;
  readonly bounds: Bounds;
  readonly map: string;
}

/** Gives nothing for a match with no world. */
export function termsOf(label: string): Terms | undefined {
  type Settings = { authority: string; max_speed?: number; bounds: Bounds; map?: string };
  const { tick_rate, world } = parseLabel(label) as { tick_rate: number; world?: Settings | null };
  if (!world) return undefined;
  const { authority, max_speed = 0, bounds, map = "" } = world;
  return { tickRate: tick_rate, authority, maxSpeed: max_speed, bounds, map };
}

/** Moves the player's own entity under either authority, and tells the server. */
export class Pilot {
  entity = 0;
  /** Whether this connection has the entity in the world. */
  placed = false;
  #maxSpeed = 0;
  /** For a player, one of these two is set. */
  #steerer: SteerPredictor | undefined;
  #mover: MovePredictor | undefined;

  // What the game wants outlasts a connection.
  #dx = 0;
  #dy = 0;
  #yaw = 0;
  #faced = false;
  /** Until the game moves the entity, the server does, and there is nothing to predict. */
  driven = false;

  /** Whether the match takes a Steer, or keeps it for the next connection. */
  #running = false;
  /** Whether the server has yet to hear of the last step. */
  #unsent = false;
  #now = 0;

  constructor(
    private readonly link: Link,
    private readonly easing?: Easing,
  ) {}

  connect(entity: number, terms: Terms): void {
    const { maxSpeed } = terms;
    const scaled =
      maxSpeed > 0 ? { ...defaultEasing, ignore: maxSpeed / 100, snap: maxSpeed } : defaultEasing;
    const easing = this.easing ?? scaled;
    [this.entity, this.#maxSpeed, this.placed] = [entity, maxSpeed, false];
    const steers = terms.authority === "server";
    this.#steerer = entity && steers ? new SteerPredictor({ ...terms, entity, easing }) : undefined;
    this.#mover = entity && !steers ? new MovePredictor(entity, easing) : undefined;
    this.#mover?.setBounds(terms.bounds);
  }

  stop(): void {
    this.#running = this.placed = false;
  }

  setWalls(walls: Walls | undefined): void {
    (this.#steerer ?? this.#mover)?.setWalls(walls);
  }

  /** Has the entity enter where the view has it. */
  place({ id, x, y }: Entity, pose: Pose, now: number): void {
    this.receive(create(WorldSchema, { entered: [{ id, x, y, ...pose }] }), now);
  }

  receive(update: World, now: number): void {
    (this.#steerer ?? this.#mover)?.receive(update, now);
    const entered = update.entered.find(({ id }) => id === this.entity);
    if (!entered && update.left.includes(this.entity)) this.stop();
    if (!entered || this.placed) return;
    [this.#running, this.placed, this.#now] = [true, true, now];
    if (!this.#faced) this.#yaw = entered.yaw;
    if (this.driven) this.drive(now);
  }

  correct(correction: Correction, now: number): void {
    (this.#steerer ?? this.#mover)?.correct(correction, now);
    this.#unsent = this.driven;
  }

  steer(x: number, y: number, now: number): void {
    const scale = fullSteer / Math.max(Math.hypot(x, y), 1);
    // NaN, as from normalising a vector of no length, becomes 0.
    const [dx, dy] = [Math.round(x * scale) | 0, Math.round(y * scale) | 0];
    if (dx === this.#dx && dy === this.#dy) return;
    [this.#dx, this.#dy] = [dx, dy];
    this.drive(now);
  }

  face(yaw: number, now: number): void {
    this.#faced = true;
    if (yaw === this.#yaw) return;
    this.#yaw = yaw;
    this.drive(now);
  }

  step(dx: number, dy: number): void {
    if (!this.#mover || !this.placed || !(Math.hypot(dx, dy) > 0)) return;
    this.#mover.step(dx, dy);
    this.driven = this.#unsent = true;
  }

  setHeight(z: number): void {
    if (!this.#mover || !this.placed || z === this.#mover.height()) return;
    this.#mover.setPose(z, this.#yaw);
    this.driven = this.#unsent = true;
  }

  dash(dx: number, dy: number, ticks: number, now: number): void {
    if (!this.#steerer) return;
    this.#steerer.dash(dx, dy, ticks, now);
    this.driven = true;
  }

  /** Does a frame's work, and gives where to draw the entity if that is predicted. */
  update(now: number): Point | undefined {
    const elapsed = clamp(now - this.#now, 0, maxWalkMs);
    this.#now = now;
    if (!this.placed || !this.driven) return undefined;
    const mover = this.#mover;
    if (!mover) return this.#steerer?.at(now);
    const reach = (walkShare * (mover.speed() ?? this.#maxSpeed) * (elapsed / 1000)) / fullSteer;
    this.step(this.#dx * reach, this.#dy * reach);
    if (this.#unsent) {
      mover.setPose(mover.height(), this.#yaw);
      const move = mover.move();
      this.#unsent = !(move && this.link.send({ type: "move", ...move }));
    }
    return mover.at(now);
  }

  /** Puts what the game has set in place of the server's older word. */
  pose({ z, yaw }: Pose): Pose {
    const lifted = this.placed && this.driven ? this.#mover?.height() : undefined;
    return { z: lifted ?? z, yaw: this.#faced ? this.#yaw : yaw };
  }

  /** Follows any change in what the game wants. */
  drive(now: number): void {
    this.driven = this.#unsent = true;
    if (!this.#steerer || !this.#running) return;
    this.#steerer.face(this.#yaw);
    this.link.send({ type: "steer", ...this.#steerer.steer(this.#dx, this.#dy, now) });
  }
}
