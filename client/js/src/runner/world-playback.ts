import { create } from "@bufbuild/protobuf";
import { DoukiError, failure } from "../client/errors.js";
import type { Event } from "../client/event.js";
import { parseLabel } from "../client/label.js";
import { Walls } from "../walls/walls.js";
import * as wire from "../wire/douki_pb.js";
import type { WorldLink } from "../worldview/worldview.js";
import { FramePlayer } from "./frames.js";

/** A `Recording`, some of its pages joined, or a `killCam` event. */
export interface Footage {
  readonly label: string;
  readonly frames?: readonly wire.Frame[];
  /** Whose view a kill-cam is. */
  readonly slot?: number;
}

/**
 * Plays the frames of a recorded world, as the events that a viewer had. Give it to a `WorldView` to draw it.
 * It has no timer and no clock.
 */
export class WorldPlayback implements WorldLink {
  /** 1 is the pace at which the match was played. A negative one runs backwards. */
  speed = 1;
  paused = false;
  /** The slot of the player whose view is shown, or 0 for the whole world from above. */
  view = 0;
  /** It has the match's label, and the entity of the player whose view is shown. */
  readonly welcome: wire.Welcome;
  /** All who appear in the recording, by slot. */
  readonly players: ReadonlyMap<number, wire.Player>;
  /** The first tick, and the last in which anything changed. */
  readonly first: number;
  readonly last: number;

  readonly #frames: readonly wire.Frame[];
  readonly #tickRate: number;
  readonly #camera: number;
  readonly #player = new FramePlayer();
  readonly #events: Event[] = [];
  #polled = 0;
  #next = 0;
  #position: number;
  /** Set while the next `advance` must wind to the position. */
  #cuts = true;
  /** Set while frames wait for a keyframe. */
  #damaged = false;
  #now = 0;

  /** Stands at the first tick. `maps` is where a `WorldView` fetches the walls: a `Client` or a `Match`. */
  constructor(
    { label, frames = [], slot = 0 }: Footage,
    private readonly maps?: Pick<WorldLink, "map">,
  ) {
    this.#tickRate = Number(parseLabel(label).tick_rate);
    if (!(this.#tickRate > 0)) throw new DoukiError("malformed", "the match's label has no tick_rate");
    if (frames.length === 0) throw new RangeError("the replay has no recording of a world; set world.record");
    const stray = frames.find((f, i) => (i === 0 ? !f.keyframe : f.tick < (frames[i - 1]?.tick ?? 0)));
    if (stray)
      throw new DoukiError("malformed", `the recording's frame of tick ${stray.tick} is out of place`);
    this.welcome = create(wire.WelcomeSchema, { label });
    this.players = new Map(frames.flatMap(({ players }) => players.map((who) => [who.slot, who] as const)));
    this.#frames = frames;
    this.#camera = slot;
    this.#position = this.first = frames[0]?.tick ?? 0;
    this.last = frames.at(-1)?.tick ?? 0;
  }

  /** Where the playback stands, with its fraction. */
  shownTick(): number {
    return this.#position;
  }

  /** Makes the next `advance` go to a tick. The events and verdicts on the way are left out. */
  seek(tick: number): void {
    this.#moveTo(tick);
    this.#cuts = true;
  }

  /** Those in view after the last `world`, in order of id. */
  entities(): wire.Entity[] {
    return this.#player.entities();
  }

  /** Does a frame's work; `now` is in milliseconds. A `WorldView` calls it. */
  advance(now: number): void {
    const [before, elapsed] = [this.#position, now - this.#now];
    this.#now = now;
    if (!this.#cuts && !this.paused) this.#moveTo(before + (this.speed * elapsed * this.#tickRate) / 1000);
    if (this.#cuts || this.#position < Math.floor(before) || this.#player.slot !== this.view) this.#cut();
    // One tick ahead, so that there is motion to draw.
    for (const frame of this.#applyUntil(Math.ceil(this.#position))) {
      const world = this.#player.show(false);
      if (world) this.#events.push({ type: "world", ...world });
      this.#events.push(...this.#player.heard(frame));
    }
  }

  /** The next `world`, `event`, `verdict` or `fault`, if one is waiting. */
  poll(): Event | undefined {
    const event = this.#events[this.#polled++];
    if (!event) this.#events.length = this.#polled = 0;
    return event;
  }

  /** Drops the message. */
  send(): boolean {
    return true;
  }

  async map(name: string): Promise<Walls> {
    return this.maps?.map?.(name) ?? new Walls();
  }

  #moveTo(tick: number): void {
    if (Number.isNaN(tick)) throw new RangeError("a playback's tick, speed and time must be numbers");
    this.#position = Math.max(this.first, Math.min(tick, this.last));
  }

  /** Plays from the last keyframe in silence, and gives one World for all that has changed. */
  #cut(): void {
    const tick = Math.floor(this.#position);
    this.#next = 0;
    this.#frames.forEach((frame, i) => {
      if (frame.keyframe && frame.tick <= tick) this.#next = i;
    });
    this.#player.slot = this.view;
    this.welcome.entity = Math.max(0, 2 * (this.view || this.#camera) - 1);
    const arrivedAt = [...this.#applyUntil(tick)].filter((frame) => this.#cuts && frame.tick === tick);
    this.#events.push({ type: "world", ...(this.#player.show(true) ?? create(wire.WorldSchema)), tick });
    this.#events.push(...arrivedAt.flatMap((frame) => this.#player.heard(frame)));
    this.#cuts = false;
  }

  *#applyUntil(tick: number): Generator<wire.Frame> {
    for (
      let frame = this.#frames[this.#next];
      frame && frame.tick <= tick;
      frame = this.#frames[++this.#next]
    ) {
      try {
        if (frame.keyframe || !this.#damaged) this.#player.apply(frame);
        this.#damaged &&= !frame.keyframe;
      } catch (cause) {
        const error = failure("malformed", `the recording is damaged at tick ${frame.tick}`, cause);
        this.#events.push({ type: "fault", error });
        this.#damaged = true;
      }
      yield frame;
    }
  }
}
