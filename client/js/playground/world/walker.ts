import type { Event, Match, smooth, Walls } from "douki";
import type { WorldRules } from "../net/label.js";
import { type Avatar, distance, Mover, Steerer } from "./avatar.js";
import { Sight } from "./sight.js";

type Point = smooth.Point;

/** One player's side of the world: what they see, where they go and whom they shoot. */
export class Walker {
  readonly rules: WorldRules;
  readonly sight: Sight;
  avatar: Avatar;
  readonly #newAvatar: () => Avatar;
  readonly #match: Match;
  #shots = 0;
  /** Where to walk to, unless `update` is given a direction. */
  goal?: Point;
  /** Whether the rules hide this player from the others. */
  hidden = false;

  constructor(
    match: Match,
    rules: WorldRules,
    tickRate: number,
    readonly walls?: Walls,
  ) {
    this.#match = match;
    this.rules = rules;
    this.sight = new Sight(tickRate);
    this.#newAvatar = () => {
      const avatar =
        rules.authority === "client" ? new Mover(match, rules) : new Steerer(match, rules, tickRate);
      avatar.setWalls(walls);
      return avatar;
    };
    this.avatar = this.#newAvatar();
  }

  get id(): number {
    return this.#match.welcome.entity;
  }

  handle(event: Event, now: number): void {
    // A seat that has lapsed is followed by a new one, with a new entity.
    if (event.type === "welcome") [this.avatar, this.goal] = [this.#newAvatar(), undefined];
    if (event.type === "welcome") this.hidden = false;
    if (event.type === "reply") this.hidden = new TextDecoder().decode(event.data) === "hide";
    if (event.type === "correction") this.avatar.correct(event, now);
    if (event.type !== "world") return;
    this.sight.receive(event, now);
    this.avatar.receive(event, now);
  }

  update(now: number, direction: Point = { x: 0, y: 0 }): void {
    const length = Math.hypot(direction.x, direction.y);
    if (length > 0) this.goal = undefined;
    const heading = length > 0 ? { x: direction.x / length, y: direction.y / length } : this.#towardGoal(now);
    this.avatar.walk(heading, now);
  }

  /** Shoots at an entity where it is drawn. The server judges the shot against that tick. */
  shoot(target: smooth.Entity, now: number): void {
    const from = this.avatar.at(now);
    if (!from) return;
    const aim = { dx: Math.round(target.x - from.x), dy: Math.round(target.y - from.y) };
    this.#match.send({ type: "hit", id: ++this.#shots, other: target.id, tick: this.sight.shown(), ...aim });
  }

  /** Asks the rules to hide the player, or to show them again. */
  toggleHiding(): void {
    this.#match.send({ type: "command", data: new TextEncoder().encode(this.hidden ? "show" : "hide") });
  }

  /** Slower over the last stretch, and still once there. */
  #towardGoal(now: number): Point {
    const from = this.avatar.at(now);
    if (from && this.goal && distance(from, this.goal) < 15) this.goal = undefined;
    if (!from || !this.goal) return { x: 0, y: 0 };
    const away = Math.max(distance(from, this.goal), 80);
    return { x: (this.goal.x - from.x) / away, y: (this.goal.y - from.y) / away };
  }
}
