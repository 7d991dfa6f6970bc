import { create } from "@bufbuild/protobuf";
import { DoukiError } from "../client/errors.js";
import type { Event, EventOf, Snapshot } from "../client/event.js";
import { wholeNumber } from "../client/options.js";
import { removals } from "../client/stream.js";
import { type Game, Rollback } from "../smooth/rollback.js";
import {
  type Pong,
  type Refusal,
  type SlotInput,
  SlotInputSchema,
  type Start,
  type Turn,
} from "../wire/douki_pb.js";
import { fromClient } from "../wire/messages.js";
import { Head } from "./head.js";
import { Inputs } from "./inputs.js";
import type { Link } from "./link.js";
import type { Progress, RunnerOptions } from "./options.js";
import { Outbox, opData } from "./outbox.js";
import { Playout } from "./playout.js";
import { pingMark, RoundTrip } from "./roundtrip.js";
import { parseTerms, type Terms } from "./terms.js";
import { Witness } from "./witness.js";

const defaultStepsPerUpdate = 32;
/** Caps the `rollback` option, since each predicted turn holds a saved state. */
const maxRollbackTurns = 120;
/** Bounds a runner's queue; while it is full, events stay with the link. */
const maxWaitingTurns = 1024;
/** Keeps a frame short; the rest wait for the next. */
const maxEventsPerUpdate = 1024;

/**
 * Plays a lockstep game: it times inputs, steps the game, sends checksums and snapshots, and repairs
 * a desync. It has no timer and no clock, so call `update` every frame.
 */
export class Runner {
  readonly #link: Link;
  readonly #begin: (start: Start) => Game;
  readonly #options: RunnerOptions & { rollback: number; stepsPerUpdate: number };
  readonly #terms: Terms;
  readonly #head: Head;
  readonly #trip = new RoundTrip();
  readonly #outbox = new Outbox((ops, error) => this.#events.push({ type: "dropped", ops, error }));
  readonly #inputs: Inputs;
  readonly #playout: Playout;
  readonly #witness: Witness;

  /** The game, from Start on. */
  #rollback: Rollback | undefined;
  #stateAtStart: Uint8Array = new Uint8Array();
  /** Received and not yet confirmed. */
  #turns: Turn[] = [];
  #lastInputs: SlotInput[] = [];

  #now = 0;
  #offline = false;
  #over = false;
  /** End or the closing status, held back until every turn has been played. */
  #last: Event | undefined;
  readonly #events: Event[] = [];
  #failure: { error: unknown } | undefined;

  /**
   * Takes over a match's events, none of which may have been taken since Start.
   * It calls `begin` once, when the match starts, for the game in its first state.
   */
  constructor(link: Link, begin: (start: Start) => Game, options: RunnerOptions = {}) {
    this.#link = link;
    this.#begin = begin;
    this.#options = {
      ...options,
      rollback: Math.min(wholeNumber("rollback", options.rollback ?? 0, 0), maxRollbackTurns),
      stepsPerUpdate: wholeNumber("stepsPerUpdate", options.stepsPerUpdate ?? defaultStepsPerUpdate, 1),
    };
    this.#terms = parseTerms(link.welcome.label);
    this.#head = new Head(link.welcome.turn);
    this.#inputs = new Inputs(this.#terms, this.#head, this.#trip, this.#outbox);
    this.#playout = new Playout(this.#terms);
    this.#witness = new Witness(link, this.#terms);
  }

  /** How far, from 0 to 1, to draw from the state before the last step to the state after it. */
  get fraction(): number {
    return this.#playout.progress;
  }

  /** How many turns after the newest received an op that is queued now will apply. */
  get inputDelay(): number {
    return this.#inputs.turnAt(this.#now) - this.#head.turn;
  }

  /** The position as of the last `update`. */
  get progress(): Progress {
    const { confirmed = 0, predicted: shown = 0, rollbacks = 0 } = this.#rollback ?? {};
    return {
      confirmed,
      shown,
      rollbacks,
      behind: Math.max(this.#head.turn - confirmed, 0),
      roundTripMs: this.#trip.mean,
    };
  }

  /** Changes the `rollback` option in mid-match. The game is never shown going back for it. */
  setRollback(turns: number): void {
    this.#options.rollback = Math.min(wholeNumber("rollback", turns, 0), maxRollbackTurns);
  }

  /**
   * Adds an op to the next input. It will be in exactly one turn, or come back in a `dropped` event.
   * Ops keep their order, except that one which missed its turn may follow later ones.
   * It throws for a spectator, after the end, for an op over 1,024 bytes, and while 1,024 ops wait.
   */
  queue(op: Uint8Array): void {
    if (this.#slot === 0) throw new DoukiError("not_allowed", "a spectator has no inputs");
    if (this.#over) throw new DoukiError("closed", "the match is closed");
    this.#outbox.add(op);
  }

  /**
   * Does a frame's work; `now` is in milliseconds, as from `performance.now()`. It gives the events that
   * are the game's to handle: all but turns and the runner's own traffic. A snapshot has already been
   * loaded, and `end` follows the last turn.
   *
   * What the game throws is passed on, and again by every later call, since its state is then unknown.
   */
  update(now: number): Event[] {
    if (!Number.isFinite(now))
      throw new RangeError(`update was given ${now}; give it the time in milliseconds`);
    if (this.#failure) throw this.#failure.error;
    this.#now = now;
    try {
      this.#receive();
      if (this.#rollback) this.#play(this.#rollback);
      if (!this.#offline) this.#send();
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
    if (this.#last && this.#turns.length === 0) {
      this.#over = true;
      this.#outbox.abandon();
      this.#events.push(this.#last);
      this.#last = undefined;
    }
    return this.#events.splice(0);
  }

  get #slot(): number {
    return this.#link.welcome.slot;
  }

  get #catchingUp(): boolean {
    return this.progress.behind > this.#terms.levelTurns;
  }

  #send(): void {
    const ping = this.#trip.ping(this.#now);
    if (ping) this.#link.send(ping);
    if (this.#rollback && this.#slot !== 0 && !this.#catchingUp) {
      this.#inputs.send(this.#link, this.#rollback.predicted, this.#now);
    }
    this.#witness.send(this.#now);
  }

  /** Moves the game to the turn that is due: by confirmed turns as far as they go, then by guesses. */
  #play(game: Rollback): void {
    const waiting = Math.max(this.#horizon(game) - game.predicted, 0);
    const due = game.predicted + this.#playout.advance(waiting, this.#now);
    const ready = Math.min(due - game.confirmed, this.#turns.length);
    for (const turn of this.#turns.splice(0, Math.min(ready, this.#options.stepsPerUpdate)))
      this.#confirm(game, turn);
    if (ready > this.#options.stepsPerUpdate) return;
    if (this.#last && this.#turns.length === 0) game.rewind();
    else while (game.predicted < due) game.predict(this.#guess(game.predicted + 1));
  }

  /** The last turn that may be shown. A guess goes no further than this player's own inputs are certain. */
  #horizon(game: Rollback): number {
    const received = game.confirmed + this.#turns.length;
    if (this.#offline || this.#slot === 0 || this.#catchingUp) return received;
    return Math.max(received, Math.min(this.#inputs.certainAt(this.#now), received + this.#options.rollback));
  }

  #confirm(game: Rollback, turn: Turn): void {
    game.confirm(turn);
    this.#lastInputs = turn.inputs;
    this.#options.confirmed?.(turn, game.state());
    if (this.#slot !== 0 && !this.#last)
      this.#witness.report(turn.turn, this.#head.turn - turn.turn, () => game.state());
  }

  /** The inputs expected in a turn: this player's own, and perhaps the others' last. */
  #guess(turn: number): SlotInput[] {
    const slot = this.#slot;
    const inputs = this.#options.repeatOps ? this.#lastInputs.filter((input) => input.slot !== slot) : [];
    const ops = opData(this.#outbox.find(turn)?.ops ?? []);
    if (ops.length > 0) inputs.push(create(SlotInputSchema, { slot, ops }));
    return inputs.sort((a, b) => a.slot - b.slot);
  }

  #receive(): void {
    for (
      let taken = 0;
      taken < maxEventsPerUpdate && !this.#last && this.#turns.length < maxWaitingTurns;
      taken++
    ) {
      const event = this.#link.poll();
      if (!event) return;
      if (this.#handle(event)) this.#events.push(event);
    }
  }

  /** Says whether the event is also the game's, now. */
  #handle(event: Event): boolean {
    switch (event.type) {
      case "start":
        this.#started(event);
        return true;
      case "turn":
        this.#turnCame(event);
        return false;
      case "snapshot":
        this.#restore(event);
        return true;
      case "snapshotWanted":
        this.#witness.wanted(event.turn, this.#now);
        return false;
      case "desync":
        if (event.slots.includes(this.#slot)) this.#witness.desynced(this.#now);
        return true;
      case "pong":
        return this.#pongCame(event);
      case "refusal":
        return this.#refusalCame(event);
      case "end":
        this.#last = event;
        this.#offline = true;
        return false;
      case "status":
        return this.#statusCame(event);
      default:
        return true;
    }
  }

  #started(start: Start): void {
    this.#rollback = new Rollback(this.#begin(start));
    this.#stateAtStart = this.#rollback.state();
    this.#head.restart(0, this.#now);
    if (this.#options.from) this.#restore(this.#options.from);
  }

  #game(): Rollback {
    if (!this.#rollback)
      throw new Error("a turn came before Start: give the match to the Runner before taking its events");
    return this.#rollback;
  }

  #turnCame(turn: Turn): void {
    this.#game();
    this.#turns.push(turn);
    this.#head.wentOut(turn.turn, this.#now);
    this.#outbox.settle(turn, this.#terms.lateTurns);
  }

  #restore({ turn, state }: Snapshot): void {
    this.#game().restore(turn, turn === 0 ? this.#stateAtStart : state);
    this.#outbox.skip(turn);
    this.#head.wentOut(turn, this.#now);
    this.#turns = [];
    this.#lastInputs = [];
    this.#witness.repaired();
  }

  #pongCame(pong: Pong): boolean {
    if (pong.id < pingMark) return true;
    // While catching up, an answer waits behind the turns and says little about the link.
    if (this.#turns.length <= this.#terms.levelTurns) this.#trip.pong(pong, this.#now);
    this.#head.wentOut(pong.turn, this.#now);
    return false;
  }

  #refusalCame(refusal: Refusal): boolean {
    this.#witness.refused(refusal, this.#now);
    if (refusal.opCode !== fromClient.input.op || removals.includes(refusal.code)) return true;
    this.#inputs.refused(refusal, this.#catchingUp);
    return false;
  }

  #statusCame(status: EventOf<"status">): boolean {
    this.#offline = status.state !== "connected";
    if (status.state === "closed") this.#last = status;
    if (status.state === "connected") {
      this.#head.restart(this.#link.welcome.turn, this.#now);
      this.#trip.restart();
      this.#inputs.restart();
      this.#witness.restart(this.#now);
    }
    return status.state !== "closed";
  }
}
