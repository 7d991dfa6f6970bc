import type { Ref } from "douki";
import { fieldHeight } from "./battle/battle.js";
import { rally } from "./battle/orders.js";
import { sizeOf } from "./net/label.js";
import { signIn, usernameOf } from "./net/users.js";
import { log } from "./page/dom.js";
import { explain } from "./page/problem.js";
import { Player } from "./player.js";

const recruitEveryMs = 1000;
/** A failed join is mostly a full match, whose seats take a while to free. */
const retryAfterMs = 3000;

/** A player on the same public client as anyone. Its choices are inputs, so Math.random does no harm. */
class Bot {
  readonly #player: Player;
  #nextWhim = 0;

  constructor(player: Player) {
    this.#player = player;
  }

  quit(): void {
    this.#player.match.quit();
  }

  get removed(): boolean {
    return this.#player.match.error !== undefined;
  }

  update(now: number): void {
    const { commander, walker } = this.#player;
    this.#player.update(now);
    if (walker) walker.goal ??= anywhere(sizeOf(walker.rules).x, sizeOf(walker.rules).y);
    if (now < this.#nextWhim) return;
    this.#nextWhim = now + 3000 + 3000 * Math.random();
    if (walker?.view.walls) walker.goal = undefined; // It may lie behind a wall.
    if (commander?.battle) commander.order(rally(anywhere(commander.battle.width, fieldHeight)));
    if (!walker || walker.rules.hits === "off") return;
    const target = walker.view.entities.find(({ id }) => id !== walker.id);
    if (target) walker.shoot(target);
  }
}

/**
 * Keeps a match supplied with bots. The tab of the person with the lowest slot runs them. Their users belong to the
 * match, so a tab that takes over gets the same seats.
 */
export class Bots {
  readonly #join: (name: string) => Promise<Player>;
  readonly #signal: AbortSignal;
  /** By name; undefined while one is joining. */
  readonly #bots = new Map<string, Bot | undefined>();
  #nextRecruit = 0;

  constructor(serverKey: string, ref: Ref, signal: AbortSignal) {
    this.#join = async (name) =>
      Player.join(await signIn(serverKey, name, ref.key, { pauseWhenHidden: false }), ref, 0, signal);
    this.#signal = signal;
  }

  update(now: number, person: Player): void {
    for (const [name, bot] of this.#bots) {
      bot?.update(now);
      if (bot?.removed) this.#bots.delete(name);
    }
    const present = person.usernames();
    if (now < this.#nextRecruit || !present.has(person.slot)) return;
    this.#nextRecruit = now + recruitEveryMs;
    const all = Array.from({ length: person.commander ? 5 : 11 }, (_, i) => `Bot ${i + 1}`);
    // By username, since a person may take a bot's name.
    const usernameOfBot = (name: string) => usernameOf(name, person.match.welcome.key);
    const people = [...present].filter(([, username]) => !all.map(usernameOfBot).includes(username));
    // One seat stays free, or the next person would be sent to another match.
    const room = Math.max(person.label.max_players - people.length - 1, 0);
    for (const name of all.slice(room)) this.#bots.get(name)?.quit();
    if (people.some(([slot]) => slot < person.slot)) return;
    for (const name of all.slice(0, room)) {
      if (!this.#bots.has(name) && ![...present.values()].includes(usernameOfBot(name)))
        void this.#recruit(name);
    }
  }

  async #recruit(name: string): Promise<void> {
    this.#bots.set(name, undefined);
    try {
      this.#bots.set(name, new Bot(await this.#join(name)));
    } catch (error) {
      this.#bots.delete(name);
      this.#nextRecruit = performance.now() + retryAfterMs;
      if (!this.#signal.aborted) log(`${name} could not join. ${explain(error)}`);
    }
  }
}

function anywhere(width: number, height: number) {
  return { x: width * (0.08 + 0.84 * Math.random()), y: height * (0.08 + 0.84 * Math.random()) };
}
