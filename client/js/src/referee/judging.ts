import type { Event } from "../client/event.js";
import type { Recording } from "../client/replay.js";
import type { Link } from "../runner/link.js";
import { parseTerms } from "../runner/terms.js";
import { Witness } from "../runner/witness.js";
import type { Referee } from "../smooth/rollback.js";
import type { Start } from "../wire/douki_pb.js";
import { maxResultBytes } from "../wire/limits.js";

/** How far back a referee that is catching up still checks the players' checksums. */
const checkedHistoryMs = 10_000;
/** The longest that a referee plays on without a checksum, which is how the server knows that it lives. */
const progressIntervalMs = 2000;

/** Makes the game in its first state. The label is JSON, with the match's settings and tags. */
export type NewReferee = (start: Start, label: string) => Referee;

/** Plays a recording with a referee, and gives its result if it reaches one. */
export function judge(recording: Recording, newReferee: NewReferee): Uint8Array | undefined {
  return playOut(recording, newReferee).result();
}

export function playOut({ label, start, turns }: Recording, newReferee: NewReferee): Referee {
  const game = newReferee(start, label);
  for (const turn of turns) {
    if (game.result()) break;
    game.step(turn);
  }
  return game;
}

/** A worker's side of one match. What the game throws is passed on. */
export class Judging {
  readonly #witness: Witness;
  #game: Referee | undefined;
  #played = 0;
  #decided = false;
  #progress = { turn: 0, at: 0 };

  constructor(
    private readonly link: Link,
    private readonly newReferee: NewReferee,
  ) {
    const terms = parseTerms(link.welcome.label);
    this.#witness = new Witness(link, terms, checkedHistoryMs / terms.intervalMs);
  }

  handle(event: Event, now: number): void {
    if (event.type === "start") this.#game = this.newReferee(event, this.link.welcome.label);
    const game = this.#game;
    if (!game || this.#decided) return;
    if (event.type === "snapshot") {
      game.load(event.state);
      this.#played = event.turn;
    } else if (event.type === "turn") {
      game.step(event);
      this.#played = event.turn;
      this.#witness.report(event.turn, this.link.welcome.turn - event.turn, () => game.save());
    } else if (event.type === "snapshotWanted") this.#witness.wanted(event.turn, now);
    else if (event.type === "stateWanted") this.#witness.stateWanted(event.turn, now);
    else if (event.type === "refusal") this.#witness.refused(event);

    const data = game.result();
    if (!data) return;
    if (data.length > maxResultBytes) {
      throw new RangeError(`the game's result has ${data.length} bytes; the limit is ${maxResultBytes}`);
    }
    this.#decided = true;
    this.link.send({ type: "result", data, ...(game.places && { places: game.places() }) });
  }

  /** Sends what is due. */
  update(now: number): void {
    const witness = this.#witness;
    if (witness.checked !== this.#progress.turn) this.#progress = { turn: witness.checked, at: now };
    if (this.#game && this.#played > witness.checked && now - this.#progress.at >= progressIntervalMs) {
      witness.check({ turn: this.#played, state: this.#game.save() });
    }
    witness.send(now);
  }
}
