import { type Event, type Match, Runner, rng, type wire } from "douki";
import { Battle } from "./battle.js";
import { claim } from "./orders.js";
import { resultOf } from "./result.js";
import { type Army, checksum, decode } from "./state.js";

/** The battle with a bug or a cheat that can be set off: for one turn it depends on something outside its state. */
class FaultyBattle extends Battle {
  fault?: { turn: number; strike(): void };

  override step(turn: wire.Turn): void {
    super.step(turn);
    if (turn.turn === this.fault?.turn) this.fault.strike();
  }
}

/** One player's side of the lockstep game. The Runner does the netcode; this is all that a game adds. */
export class Commander {
  readonly runner: Runner;
  readonly #match: Match;
  #battle?: FaultyBattle;
  #over = false;
  /** The checksum of every tenth confirmed turn, for people to compare between tabs. */
  checkpoint: { turn: number; sum: string } | undefined;

  constructor(match: Match, fieldWidth: number, rollbackTurns: number) {
    this.#match = match;
    const begin = (start: wire.Start) => {
      this.#battle = new FaultyBattle(start, fieldWidth);
      return this.#battle;
    };
    this.runner = new Runner(match, begin, {
      rollback: rollbackTurns,
      confirmed: (turn, state) => this.#confirmed(turn.turn, state),
    });
  }

  /** The game, once the match has started. */
  get battle(): Battle | undefined {
    return this.#battle;
  }

  get slot(): number {
    return this.#match.welcome.slot;
  }

  get army(): Army | undefined {
    return this.#battle?.state.armies.find(({ slot }) => slot === this.slot);
  }

  update(now: number): Event[] {
    const events = this.runner.update(now);
    for (const event of events) {
      // A repair plays the turns again, and must not meet the same bug.
      if (event.type === "desync" && event.slots.includes(this.slot) && this.#battle)
        this.#battle.fault = undefined;
      // A snapshot replaces the turns that the checksum came from.
      if (event.type === "snapshot") this.checkpoint = undefined;
      if (event.type === "end") this.#over = true;
    }
    return events;
  }

  order(op: Uint8Array): void {
    if (!this.#over && !this.#match.error) this.runner.queue(op);
  }

  /** Has the next turn bring monsters that nobody else sees. */
  forceDesync(): void {
    this.#inNextTurn(() => {
      const privateDice = new rng.Stream(0, 0);
      for (let i = 0; i < 30; i++) this.#battle?.spawn(privateDice);
    });
  }

  /** Edits the game's memory and claims the match, as a cheater would. */
  cheat(): void {
    this.#inNextTurn(() => {
      if (this.army) this.army.score += 1000;
    });
    this.#match.send({ type: "result", data: new TextEncoder().encode("I won") });
    this.order(claim());
  }

  #inNextTurn(strike: () => void): void {
    if (this.#battle) this.#battle.fault = { turn: this.runner.progress.shown + 1, strike };
  }

  /** A predicted turn may yet be taken back, so the result comes from confirmed states alone. */
  #confirmed(turn: number, state: Uint8Array): void {
    if (turn % 10 === 0) this.checkpoint = { turn, sum: checksum(state) };
    if (this.#over || !decode(state).over) return;
    this.#over = true;
    this.#match.send({ type: "result", data: resultOf(state) });
  }
}
