import { create } from "@bufbuild/protobuf";
import type { Event } from "../client/event.js";
import type { Link } from "../runner/link.js";
import { Buffer } from "../smooth/buffer.js";
import type { Easing } from "../smooth/easing.js";
import { type Entity, Interpolator } from "../smooth/interpolator.js";
import type { Pose } from "../smooth/point.js";
import type { Bounds, Walls } from "../walls/walls.js";
import { type Welcome, type World, WorldSchema } from "../wire/douki_pb.js";
import { Ground } from "./ground.js";
import { Pilot, type Terms, termsOf } from "./pilot.js";

/** What a `WorldView` needs of a `Match`. */
export interface WorldLink extends Link {
  /** Fetches the walls of a map. */
  map?(name: string): Promise<Walls>;
  /** For a link that keeps its own time, such as a recording that can pause and seek: the tick to draw. Nothing is then predicted. */
  shownTick?(): number;
  /** The events that bring a new view up to date: none before the first `world`. */
  recap?(): Event[];
}

export interface WorldViewOptions {
  /** What the player sees of a wrong prediction. The default is scaled to the match's max_speed. */
  easing?: Easing;
}

/**
 * A match's world as it should be drawn: the others a little in the past, and the player's own entity in the present.
 * It takes its settings from the match, and follows it through reconnects, new seats and travel. It has no clock.
 */
export class WorldView {
  readonly #link: WorldLink;
  readonly #others = new Interpolator();
  readonly #pilot: Pilot;
  readonly #ground: Ground;
  #terms: Terms;
  #buffer: Buffer;
  /** That of the last World. */
  #tick = 0;
  /** Whether the next World is a connection's first. */
  #fresh = true;
  /** Worlds came before the view did, so its first frame starts from a recap. */
  #late: boolean;
  /** Earlier ticks of this connection were in the recap. */
  #from = 0;
  #now = 0;
  #entities: readonly Entity[] = [];

  /** An entity's declared state at the tick on screen, unless it is out of view or of another kind. Do not write to it. */
  readonly stateOf = this.#others.stateOf.bind(this.#others);
  /** `stateOf`, for the match's own state. */
  readonly matchState = this.#others.matchState.bind(this.#others);
  /** Calls a function for each entity of one kind that enters the view, when that tick is drawn. It gives the function that stops that. */
  readonly onEnter = this.#others.onEnter.bind(this.#others);
  /** `onEnter`, for those that leave, with their last state. */
  readonly onLeave = this.#others.onLeave.bind(this.#others);
  /** `onEnter`, for each change of one field. For the match's state there is no entity. */
  readonly onChange = this.#others.onChange.bind(this.#others);
  /** `onEnter`, for entities of every kind, declared or not. */
  readonly onAnyEnter = this.#others.onAnyEnter.bind(this.#others);
  /** `onLeave`, for entities of every kind. */
  readonly onAnyLeave = this.#others.onAnyLeave.bind(this.#others);
  /** The tick whose positions are on screen. */
  readonly shown = this.#others.shown.bind(this.#others);
  /** `shown`, for one entity: the tick to put in a Hit. */
  readonly shownFor = this.#others.shownFor.bind(this.#others);

  /** Takes over a match's events, and the steering of its player. It may be made at any time. */
  constructor(link: WorldLink, options: WorldViewOptions = {}) {
    const terms = termsOf(link.welcome.label);
    if (!terms) throw new RangeError("the match has no world section, so there is no world to draw");
    this.#link = link;
    this.#terms = terms;
    this.#late = Boolean(link.recap?.().length);
    this.#buffer = new Buffer(terms.tickRate);
    this.#pilot = new Pilot(link, options.easing);
    this.#ground = new Ground(link, (walls) => this.#pilot.setWalls(walls));
    this.#connect(link.welcome);
  }

  /** Does a frame's work, and gives the match's events. `now` is in milliseconds since any fixed moment. */
  update(now: number): Event[] {
    const events: Event[] = [];
    this.#link.advance?.(now);
    for (let event = this.#link.poll(); event; event = this.#link.poll()) {
      this.receive(event, now);
      events.push(event);
    }
    this.draw(now);
    const error = this.#ground.takeError();
    if (error) events.push({ type: "fault", error });
    return events;
  }

  /** This and `draw` take the place of `update` where something else takes the events, such as a `Runner`. Give it every one. */
  receive(event: Event, now: number): void {
    this.#now = now;
    if (event.type === "welcome") this.#connect(event);
    else if (event.type === "status" && event.state === "connected") this.#connect(this.#link.welcome);
    else if (event.type === "status") this.#pilot.placed = false;
    else if (event.type === "world") this.#worldCame(event);
    else if (event.type === "correction") this.#pilot.correct(event, now);
    else if (event.type === "travel" || event.type === "end") this.#pilot.stop();
    if (event.type === "travel")
      this.#others.receive(create(WorldSchema, { tick: this.#tick, matchState: new Uint8Array() }));
  }

  /** Brings the picture up to now. See `receive`. */
  draw(now: number): void {
    this.#now = now;
    if (this.#late) this.#catchUp();
    this.#ground.poll(now);
    const at = this.#pilot.update(now);
    if (at) this.#others.pin(this.#pilot.entity, at);
    this.#entities = this.#others.at(this.#link.shownTick?.() ?? this.#buffer.tick(now));
  }

  /** All that is to be drawn, the player's own entity included, in order of id. */
  get entities(): readonly Entity[] {
    return this.#entities;
  }

  /** One of `entities`. */
  find(id: number): Entity | undefined {
    return this.#entities.find((entity) => entity.id === id);
  }

  /** The player's own entity, if it is in the world. In a playback it is that of the player whose view is shown. */
  get own(): Entity | undefined {
    return this.find(this.#link.shownTick ? this.#link.welcome.entity : this.#pilot.entity);
  }

  /** An entity's height and facing, in a world of three dimensions. */
  pose(id: number): Pose {
    const drawn = this.#others.pose(id);
    return id === this.#pilot.entity ? this.#pilot.pose(drawn) : drawn;
  }

  /** Those of the match's map, once they have been fetched, with its doors as the player knows them. */
  get walls(): Walls | undefined {
    return this.#ground.walls;
  }

  /** The world's least x and y, and then its greatest. */
  get bounds(): Bounds {
    return this.#terms.bounds;
  }

  /**
   * Walks in a direction until the next call, under either authority. A length of 1 or more is top speed.
   * Only a change is sent, so it may be called on every frame.
   */
  steer(x: number, y: number): void {
    this.#pilot.steer(x, y, this.#now);
  }

  /** Turns the player, in a world of three dimensions. A full turn is 65,536. */
  face(yaw: number): void {
    this.#pilot.face(Math.round(yaw) & 0xffff, this.#now);
  }

  /** Moves the player by so many units, for a game with physics of its own. It does nothing under server authority. */
  step(dx: number, dy: number): void {
    this.#pilot.step(dx, dy);
  }

  /** Lifts the player, in a world of three dimensions. It does nothing under server authority. */
  setHeight(z: number): void {
    this.#pilot.setHeight(Math.round(z));
  }

  /** Shows at once a dash that the game has asked its rules for. It does nothing under client authority. */
  dash(dx: number, dy: number, ticks: number): void {
    this.#pilot.dash(dx, dy, ticks, this.#now);
  }

  /** Starts the prediction afresh, as the server does for each connection. */
  #connect({ label, entity }: Welcome): void {
    const terms = termsOf(label);
    if (!terms) return;
    [this.#terms, this.#fresh, this.#from] = [terms, true, 0];
    this.#ground.use(terms.map);
    this.#pilot.connect(this.#link.shownTick ? 0 : entity, terms);
    this.#pilot.setWalls(this.#ground.walls);
  }

  #catchUp(): void {
    this.#late = false;
    for (const event of this.#link.recap?.() ?? []) {
      this.receive(event, this.#now);
      if (event.type !== "world") continue;
      this.#from = event.tick + 1;
      if (event.seq !== 0) this.#pilot.drive(this.#now); // Or the player would walk on in an earlier view's direction.
    }
  }

  #worldCame(update: World): void {
    if (this.#late || update.tick < this.#from) return;
    this.#tick = update.tick;
    this.#others.receive(update);
    this.#ground.receive(update);
    if (this.#fresh) {
      // It lists only what changed while the player was away, so the view must say where they are.
      [this.#fresh, this.#buffer] = [false, new Buffer(this.#terms.tickRate)];
      this.#others.pin(0);
      const own = this.#others.at(update.tick).find(({ id }) => id === this.#pilot.entity);
      if (own) this.#pilot.place(own, this.#others.pose(own.id), this.#now);
    }
    this.#buffer.arrived(update.tick, this.#now);
    this.#pilot.receive(update, this.#now);
  }
}
