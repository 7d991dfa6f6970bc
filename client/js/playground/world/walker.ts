import { type Event, type Match, type smooth, WorldView } from "douki";
import type { WorldRules } from "../net/label.js";

type Point = smooth.Point;

/** One player's side of the world. The WorldView does the netcode; this says where they go and whom they shoot. */
export class Walker {
  readonly rules: WorldRules;
  readonly view: WorldView;
  readonly #match: Match;
  #shots = 0;
  /** Where to walk to, unless `update` is given a direction. */
  goal?: Point;
  /** Whether the rules hide this player from the others. */
  hidden = false;

  constructor(match: Match, rules: WorldRules) {
    this.#match = match;
    this.rules = rules;
    this.view = new WorldView(match);
  }

  get id(): number {
    return this.#match.welcome.entity;
  }

  handle(event: Event, now: number): void {
    this.view.receive(event, now);
    if (event.type === "welcome") this.goal = undefined;
    if (event.type === "world" && event.privateState) this.hidden = event.privateState.length > 0;
  }

  update(now: number, direction: Point = { x: 0, y: 0 }): void {
    this.view.draw(now);
    if (direction.x || direction.y) this.goal = undefined;
    const { x, y } = this.#towardGoal() ?? direction;
    this.view.steer(x, y);
  }

  /** Shoots at an entity where it is drawn. The server judges the shot against that tick. */
  shoot(target: smooth.Entity, tick = this.view.shownFor(target.id)): void {
    const from = this.view.own;
    if (!from) return;
    const aim = { dx: Math.round(target.x - from.x), dy: Math.round(target.y - from.y) };
    this.#match.send({ type: "hit", id: ++this.#shots, other: target.id, tick, ...aim });
  }

  /** Asks the rules to hide the player, or to show them again. */
  toggleHiding(): void {
    this.#match.send({ type: "command", data: new TextEncoder().encode(this.hidden ? "show" : "hide") });
  }

  /** Slower over the last stretch, and in coarse steps, so that a straight walk takes few messages. */
  #towardGoal(): Point | undefined {
    const from = this.view.own;
    if (from && this.goal && distance(from, this.goal) < 15) this.goal = undefined;
    if (!from || !this.goal) return undefined;
    const away = Math.max(distance(from, this.goal), 80);
    const coarse = (way: number) => Math.round((20 * way) / away) / 20;
    return { x: coarse(this.goal.x - from.x), y: coarse(this.goal.y - from.y) };
  }
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
