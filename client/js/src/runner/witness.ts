import { Upload, uploadIntervalMs } from "../client/snapshot.js";
import { Checksum } from "../fixed/checksum.js";
import type { Refusal } from "../wire/douki_pb.js";
import { maxReportAgeTurns } from "../wire/limits.js";
import { fromClient } from "../wire/messages.js";
import type { Link } from "./link.js";
import type { Terms } from "./terms.js";

/** How many vouched states the server may still ask for. */
const keptSnapshots = 4;
/** How much unused upload time a slow frame may make up. */
const uploadCreditMs = 100;

// A Resync is sent again this long after a refusal, or after no answer at all.
const resyncRetryMs = 1000;
const resyncTimeoutMs = 30_000;

/** A runner's part in agreeing on the game's state: checksums, snapshots and repair. */
export class Witness {
  /** No turn is reported twice, even when a repair plays it again. */
  #reported = 0;
  #kept: Upload[] = [];
  #upload: Upload | undefined;
  #nextPart = 0;
  #repairing = false;
  #nextResync = 0;

  constructor(
    private readonly link: Link,
    private readonly terms: Terms,
  ) {}

  /**
   * Tells the server about a confirmed turn that went out `age` turns ago. Old turns are left out, since
   * catching up would otherwise send a flood. A report that is lost is not worth sending again.
   */
  report(turn: number, age: number, state: () => Uint8Array): void {
    if (this.#repairing || turn <= this.#reported) return;
    this.#reported = turn;
    const { checksumEvery, snapshotEvery, levelTurns } = this.terms;
    if (turn % checksumEvery === 0 && age <= levelTurns) {
      this.link.send({ type: "checksum", turn, value: new Checksum().bytes(state()).sum() });
    }
    if (
      snapshotEvery > 0 &&
      turn % snapshotEvery === 0 &&
      age < Math.min(snapshotEvery, maxReportAgeTurns / 2)
    ) {
      const snapshot = new Upload({ turn, state: state() });
      this.#kept = [...this.#kept, snapshot].slice(-keptSnapshots);
      this.link.send(snapshot.voucher());
    }
  }

  wanted(turn: number, now: number): void {
    const snapshot = this.#kept.find((kept) => kept.turn === turn);
    if (!snapshot) return;
    snapshot.restart();
    this.#upload = snapshot;
    this.#nextPart = now;
  }

  desynced(now: number): void {
    if (!this.#repairing) this.#nextResync = now;
    this.#repairing = true;
  }

  repaired(): void {
    this.#repairing = false;
  }

  /** The connection is new: an upload cannot go on, and a Resync may have been lost. */
  restart(now: number): void {
    this.#upload = undefined;
    this.#nextResync = now;
  }

  refused({ opCode, turn }: Refusal, now: number): void {
    if (opCode === fromClient.resync.op) this.#nextResync = now + resyncRetryMs;
    else if (opCode === fromClient.snapshot.op && turn === this.#upload?.turn) this.#upload = undefined;
  }

  /** Sends what is due of an upload or a repair. */
  send(now: number): void {
    if (this.#repairing && now >= this.#nextResync && this.link.send({ type: "resync" })) {
      this.#nextResync = now + resyncTimeoutMs;
    }
    this.#nextPart = Math.max(this.#nextPart, now - uploadCreditMs);
    for (; this.#upload && this.#nextPart <= now; this.#nextPart += uploadIntervalMs) {
      // After a failure the server asks someone else.
      if (!this.link.send(this.#upload.nextPart()) || this.#upload.done) this.#upload = undefined;
    }
  }
}
