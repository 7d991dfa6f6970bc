import { create, equals } from "@bufbuild/protobuf";
import { type SlotInput, type Turn, TurnSchema } from "../wire/douki_pb.js";

/** A deterministic simulation: equal states and equal turns give equal states. */
export interface Game {
  /** Plays one turn, which it must not change. */
  step(turn: Turn): void;
  /** Gives the whole state in a new array. Equal states must give equal bytes. */
  save(): Uint8Array;
  /** Goes back to a saved state. It must neither change nor keep the array. */
  load(state: Uint8Array): void;
}

/** A game that knows when it is over. The server believes it, and not the players. */
export interface Referee extends Game {
  /**
   * Gives the match's result, of at most 2,048 bytes, once there is one. It must depend on the state alone,
   * and stay the same through later turns.
   */
  result(): Uint8Array | undefined;
  /** Asked once there is a result, to rate the match. Entry n is slot n's place; 1 is best, and equal places tie. */
  places?(): number[];
}

/** A turn, and the state after it. */
export interface Played {
  readonly turn: Turn;
  readonly state: Uint8Array;
}

/**
 * Runs a game ahead of its confirmed turns, and takes back the guesses that prove wrong.
 * While nothing is predicted it only steps the game, and saves it only when asked.
 */
export class Rollback {
  readonly #game: Game;
  #confirmed = 0;
  /** After the confirmed turn. It is always there while there are guesses. */
  #state: Uint8Array | undefined;
  #guesses: Played[] = [];
  #rollbacks = 0;

  /** Takes charge of a game that has played no turn yet. */
  constructor(game: Game) {
    this.#game = game;
  }

  /** The last turn that came from the server. */
  get confirmed(): number {
    return this.#confirmed;
  }

  /** The turn that the game shows: `confirmed`, or later. */
  get predicted(): number {
    return this.#confirmed + this.#guesses.length;
  }

  /** How many times guesses were taken back. */
  get rollbacks(): number {
    return this.#rollbacks;
  }

  /** The state after the confirmed turn, whatever has been predicted. Do not change it. */
  state(): Uint8Array {
    this.#state ??= this.#game.save();
    return this.#state;
  }

  /**
   * Plays the turn after `predicted` with guessed inputs, which must be in slot order.
   * Each guess holds a saved state until it is confirmed, so the caller limits how many there are.
   */
  predict(inputs: SlotInput[]): void {
    this.state();
    const turn = create(TurnSchema, { turn: this.predicted + 1, inputs });
    this.#game.step(turn);
    this.#guesses.push({ turn, state: this.#game.save() });
  }

  /**
   * Takes the turn after `confirmed`. A right guess costs nothing; after a wrong one the game shows
   * this turn, and the caller predicts the later ones again.
   */
  confirm(turn: Turn): void {
    if (turn.turn !== this.#confirmed + 1) {
      throw new RangeError(`turn ${turn.turn} cannot follow turn ${this.#confirmed}`);
    }
    const guess = this.#guesses[0];
    if (guess && equals(TurnSchema, guess.turn, turn)) {
      this.#state = guess.state;
      this.#guesses.shift();
    } else {
      this.rewind();
      this.#game.step(turn);
      this.#state = undefined;
    }
    this.#confirmed++;
  }

  /** Takes back every guess. */
  rewind(): void {
    if (this.#guesses.length === 0) return;
    this.#rollbacks++;
    this.restore(this.#confirmed, this.state());
  }

  /** Loads the state after a turn, which becomes the confirmed one. */
  restore(turn: number, state: Uint8Array): void {
    this.#game.load(state);
    this.#confirmed = turn;
    this.#state = state;
    this.#guesses = [];
  }
}
