import type { Client, Dial, Event, Match, Ref, smooth } from "douki";
import { fieldWidth } from "./battle/battle.js";
import { Commander } from "./battle/commander.js";
import type { Label } from "./net/label.js";
import { displayName } from "./net/users.js";
import { Walker } from "./world/walker.js";

/** One seat in a match, for a person or a bot. It has a commander with lockstep, and a walker with a world. */
export class Player {
  readonly match: Match;
  readonly label: Label;
  readonly commander?: Commander;
  readonly walker?: Walker;
  /** Usernames by slot, in a match without lockstep. */
  readonly #roster = new Map<number, string>();

  static async join(
    client: Client,
    ref: Ref,
    rollbackTurns: number,
    signal: AbortSignal,
    webTransport: Dial | false = false,
  ): Promise<Player> {
    // The sliders work through the adapter of Nakama's socket.
    const match = await client.join(ref, { snapshot: true, webTransport, nakamaSocket: true }, signal);
    if (signal.aborted) match.close();
    signal.throwIfAborted();
    signal.addEventListener("abort", () => match.close());
    return new Player(match, rollbackTurns);
  }

  private constructor(match: Match, rollbackTurns: number) {
    this.match = match;
    this.label = JSON.parse(match.welcome.label);
    const { lockstep, world } = this.label;
    if (lockstep) this.commander = new Commander(match, fieldWidth(this.label), rollbackTurns);
    if (world) this.walker = new Walker(match, world);
  }

  get slot(): number {
    return this.match.welcome.slot;
  }

  /** Does a frame's work, and gives what has happened since the last. */
  update(now: number, direction?: smooth.Point): Event[] {
    // A runner takes all of a match's events, and hands on those that are not its own.
    const events = this.commander?.update(now) ?? drain(this.match);
    for (const event of events) {
      this.walker?.handle(event, now);
      if (event.type !== "roster") continue;
      for (const slot of event.left) this.#roster.delete(slot);
      for (const { slot, username } of event.joined) this.#roster.set(slot, username);
    }
    this.walker?.update(now, direction);
    return events;
  }

  /** The usernames of those who are in the match now, in order of slot. */
  usernames(): Map<number, string> {
    const armies = this.commander?.battle?.state.armies.filter(({ leftAt }) => leftAt === 0);
    const present = armies?.map(({ slot, username }) => [slot, username] as const) ?? [...this.#roster];
    return new Map(present.sort(([a], [b]) => a - b));
  }

  /** The same, as they are shown. */
  names(): Map<number, string> {
    return new Map([...this.usernames()].map(([slot, username]) => [slot, displayName(username)]));
  }
}

function drain(match: Match): Event[] {
  const events = [];
  for (let event = match.poll(); event; event = match.poll()) events.push(event);
  return events;
}
