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
import { OpTracker, opData } from "./ops.js";
import type { Progress, RunnerOptions } from "./options.js";
import { Playout } from "./playout.js";
import { Confirmations, Repairer } from "./repair.js";
import { pingMark, RoundTrip } from "./roundtrip.js";
import { parseTerms, type Terms } from "./terms.js";
import { Witness } from "./witness.js";

const defaultStepsPerUpdate = 32;
/** Caps the `rollback` option, since each predicted turn holds a saved state. */
const maxRollbackTurns = 120;
/** This long between two updates marks a game in the background. It draws nothing, so its updates may be longer. */
const idleGapMs = 500;
const idleStepFactor = 8;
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
  readonly #ops: OpTracker;
  readonly #inputs: Inputs;
  readonly #playout: Playout;
  readonly #witness: Witness;
  readonly #repairer: Repairer;
  readonly #confirmations = new Confirmations();

  /** The game, from Start on. */
  #rollback: Rollback | undefined;
  #stateAtStart: Uint8Array = new Uint8Array();
  /** Received and not yet confirmed. */
  #turns: Turn[] = [];
  #lastInputs: SlotInput[] = [];

  #now = 0;
  #idle = false;
  #offline = false;
  #over = false;
  /** End or the closing status, held back until every turn has been played. */
  #last: Event | undefined;
  readonly #events: Event[] = [];
  #failure: { error: unknown } | undefined;
  /** Set within `confirmed` and `input`, whose errors do the game's state no harm. */
  #calling = false;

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
    this.#ops = new OpTracker(this.#terms.strict, (ops, error) =>
      this.#events.push({ type: "dropped", ops, error }),
    );
    const { input } = options;
    this.#inputs = new Inputs(
      this.#terms,
      this.#head,
      this.#trip,
      this.#ops,
      input && ((turn) => this.#call(() => input(turn))),
    );
    this.#playout = new Playout(this.#terms);
    this.#witness = new Witness(link, this.#terms);
    this.#repairer = new Repairer(link, this.#terms, (repair) => this.#events.push(repair));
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
      missedInputs: this.#inputs.missed,
    };
  }

  /** Changes the `rollback` option in mid-match. The game is never shown going back for it. */
  setRollback(turns: number): void {
    this.#options.rollback = Math.min(wholeNumber("rollback", turns, 0), maxRollbackTurns);
  }

  /**
   * This game's state after the turn of a desync, to compare with another player's. Do not change it.
   * There is none unless the runner reported a checksum for that turn, within about the last four seconds.
   */
  stateAt(turn: number): Uint8Array | undefined {
    return this.#witness.stateAt(turn);
  }

  /**
   * Adds an op to the next input. It will be in exactly one turn, or come back in a `dropped` event.
   * Ops keep their order, except that one which missed its turn may follow later ones.
   * It throws for a spectator, after the end, for an op over 1,024 bytes, and while 1,024 ops wait.
   */
  queue(op: Uint8Array): void {
    if (this.#slot === 0) throw new DoukiError("not_allowed", "a spectator has no inputs");
    if (this.#over) throw new DoukiError("closed", "the match is closed");
    this.#ops.add(op, this.#head.turn, this.#now);
  }

  /**
   * Does a frame's work; `now` is in milliseconds, as from `performance.now()`. It gives the events that
   * are the game's to handle: all but turns and the runner's own traffic. A snapshot has already been
   * loaded, and `end` follows the last turn.
   *
   * What `confirmed` or `input` throws is passed on once, and the next call goes on with no event lost.
   * What the game itself throws is passed on by every later call too, since its state is then unknown.
   */
  update(now: number): Event[] {
    if (!Number.isFinite(now))
      throw new RangeError(`update was given ${now}; give it the time in milliseconds`);
    if (this.#failure) throw this.#failure.error;
    this.#idle = this.#rollback !== undefined && now - this.#now >= idleGapMs;
    this.#now = now;
    try {
      this.#link.advance?.(now);
      this.#receive();
      if (this.#rollback) this.#play(this.#rollback);
      if (!this.#offline) this.#send();
    } catch (error) {
      if (!this.#calling) this.#failure = { error };
      this.#calling = false;
      throw error;
    }
    if (this.#last && this.#turns.length === 0) {
      this.#over = true;
      this.#ops.abandon();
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
      this.#inputs.send(this.#link, this.#rollback.predicted, this.#idle, this.#now);
    }
    this.#repairer.send(this.#now);
    this.#witness.send(this.#now);
  }

  /** Moves the game to the turn that is due: by confirmed turns as far as they go, then by guesses. */
  #play(game: Rollback): void {
    const waiting = Math.max(this.#horizon(game) - game.predicted, 0);
    const due = game.predicted + this.#playout.advance(waiting, this.#now);
    const ready = Math.min(due - game.confirmed, this.#turns.length);
    const steps = this.#options.stepsPerUpdate * (this.#idle ? idleStepFactor : 1);
    for (let left = Math.min(ready, steps); left > 0; left--)
      this.#confirm(game, this.#turns.shift() as Turn);
    if (ready > steps) return;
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
    const state = () => game.state();
    this.#repairer.played(turn.turn, state);
    if (this.#slot !== 0 && !this.#last && !this.#repairer.awaitsSnapshot) {
      this.#witness.report(turn.turn, this.#head.turn - turn.turn, state);
    }
    // It comes last, since it may throw.
    const { confirmed } = this.#options;
    if (confirmed && this.#confirmations.isNews(turn.turn, state()))
      this.#call(() => confirmed(turn, state()));
  }

  #call<T>(option: () => T): T {
    this.#calling = true;
    const result = option();
    this.#calling = false;
    return result;
  }

  /** The inputs expected in a turn: this player's own, and perhaps the others' last. */
  #guess(turn: number): SlotInput[] {
    const slot = this.#slot;
    const inputs = this.#options.repeatOps ? this.#lastInputs.filter((input) => input.slot !== slot) : [];
    const ops = opData(this.#ops.find(turn)?.ops ?? []);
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
      // It goes before any event of the runner's own that it brings about.
      const place = this.#events.length;
      if (this.#handle(event)) this.#events.splice(place, 0, event);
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
      case "stateWanted":
        this.#witness.stateWanted(event.turn, this.#now);
        return false;
      case "desync":
        if (event.slots.includes(this.#slot))
          this.#repairer.named(event, this.stateAt(event.turn), this.#now);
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
    this.#inputs.settle(turn, this.#now);
  }

  #restore({ turn, state }: Snapshot): void {
    this.#game().restore(turn, turn === 0 ? this.#stateAtStart : state);
    this.#ops.skip(turn);
    this.#head.wentOut(turn, this.#now);
    this.#turns = [];
    this.#lastInputs = [];
    this.#repairer.restored(turn, this.#game().state(), this.#now);
  }

  #pongCame(pong: Pong): boolean {
    if (pong.id < pingMark) return true;
    // While catching up, an answer waits behind the turns, and while idle for the next update.
    // Neither says much about the link.
    if (this.#turns.length <= this.#terms.levelTurns && !this.#idle) this.#trip.pong(pong, this.#now);
    this.#head.wentOut(pong.turn, this.#now);
    return false;
  }

  #refusalCame(refusal: Refusal): boolean {
    this.#witness.refused(refusal);
    this.#repairer.refused(refusal, this.#now);
    if (refusal.opCode !== fromClient.input.op || removals.includes(refusal.code)) return true;
    this.#inputs.refused(refusal, this.#catchingUp, this.#now);
    return false;
  }

  #statusCame(status: EventOf<"status">): boolean {
    this.#offline = status.state !== "connected";
    if (status.state === "closed") this.#last = status;
    if (status.state === "connected") {
      this.#head.restart(this.#link.welcome.turn, this.#now);
      this.#trip.restart();
      this.#inputs.restart();
      this.#witness.restart();
      this.#repairer.restart(this.#now);
    }
    return status.state !== "closed";
  }
}
