import type { Snapshot } from "../client/event.js";
import { Upload, uploadIntervalMs } from "../client/snapshot.js";
import type { Refusal } from "../wire/douki_pb.js";
import { maxReportAgeTurns, maxSnapshotBytes } from "../wire/limits.js";
import { fromClient } from "../wire/messages.js";
import type { Link } from "./link.js";
import { checksumOf, type Terms } from "./terms.js";

/** How many vouched states the server may still ask for. */
const keptSnapshots = 4;
/** Covers the time that a Desync can take to come, at five checksums a second. */
const keptStates = 20;
/** How much unused upload time a slow frame may make up. */
const uploadCreditMs = 100;

/** Tells the server what the game's state is, with checksums and snapshots. */
export class Witness {
  /** No turn is reported twice, even when a repair plays it again. */
  #reported = 0;
  #checked: Snapshot[] = [];
  #vouched: Upload[] = [];
  /** At most a snapshot and then a desync's state, which waits since a repair may need the first. */
  #uploads: Upload[] = [];
  #nextPart = 0;

  /** It checks only the turns that went out up to `maxAge` turns ago, since catching up would otherwise send a flood. */
  constructor(
    private readonly link: Link,
    private readonly terms: Terms,
    private readonly maxAge = terms.levelTurns,
  ) {}

  /** Takes a confirmed turn that went out `age` turns ago. A report that is lost is not worth sending again. */
  report(turn: number, age: number, state: () => Uint8Array): void {
    if (turn <= this.#reported) return;
    this.#reported = turn;
    const { checksumEvery, snapshotEvery } = this.terms;
    if (turn % checksumEvery === 0 && age <= this.maxAge) this.check({ turn, state: state() });
    if (
      snapshotEvery > 0 &&
      turn % snapshotEvery === 0 &&
      age < Math.min(snapshotEvery, maxReportAgeTurns / 2)
    ) {
      const snapshot = new Upload({ turn, state: state() });
      this.#vouched = [...this.#vouched, snapshot].slice(-keptSnapshots);
      this.link.send(snapshot.voucher());
    }
  }

  check(snapshot: Snapshot): void {
    this.#checked = [...this.#checked, snapshot].slice(-keptStates);
    this.link.send({ type: "checksum", turn: snapshot.turn, value: checksumOf(snapshot.state) });
  }

  /** The last turn whose checksum was sent. */
  get checked(): number {
    return this.#checked.at(-1)?.turn ?? 0;
  }

  /** The state whose checksum was sent for a turn, if it is still kept. */
  stateAt(turn: number): Uint8Array | undefined {
    return this.#checked.find((checked) => checked.turn === turn)?.state;
  }

  wanted(turn: number, now: number): void {
    const snapshot = this.#vouched.find((vouched) => vouched.turn === turn);
    if (!snapshot) return;
    snapshot.restart();
    this.#uploads = [snapshot, ...this.#uploads.filter(({ desync }) => desync)];
    this.#nextPart = now;
  }

  stateWanted(turn: number, now: number): void {
    const state = this.stateAt(turn);
    if (!state?.length || state.length > maxSnapshotBytes) return;
    this.#uploads = [...this.#uploads.filter(({ desync }) => !desync), new Upload({ turn, state }, true)];
    this.#nextPart = Math.max(this.#nextPart, now);
  }

  /** The connection is new, so an upload cannot go on. */
  restart(): void {
    this.#uploads = [];
  }

  refused({ opCode, turn }: Refusal): void {
    if (opCode === fromClient.snapshot.op)
      this.#uploads = this.#uploads.filter((upload) => upload.turn !== turn);
  }

  /** Sends what is due of an upload. */
  send(now: number): void {
    this.#nextPart = Math.max(this.#nextPart, now - uploadCreditMs);
    for (; this.#uploads[0] && this.#nextPart <= now; this.#nextPart += uploadIntervalMs) {
      // After a failure the server asks someone else.
      if (!this.link.send(this.#uploads[0].nextPart())) this.restart();
      else if (this.#uploads[0].done) this.#uploads.shift();
    }
  }
}
