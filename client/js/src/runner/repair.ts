import type { EventOf } from "../client/event.js";
import type { Desync, Refusal, SlotChecksum } from "../wire/douki_pb.js";
import { fromClient } from "../wire/messages.js";
import type { Link } from "./link.js";
import { checksumOf } from "./terms.js";

/** Bounds what a broken build, or an opponent's lies, can cost. */
const maxRepairsInARow = 3;
/** The quiet time that ends a row, if the next repair would not replay the same turns in vain. */
const repairsExpireAfterMs = 60_000;

// A Resync is sent again this long after a refusal, or after no answer at all.
const resyncRetryMs = 1000;
const resyncTimeoutMs = 30_000;

type Repair = EventOf<"repair">;

/** Brings a diverged game back in step, and says how that went. */
export class Repairer {
  /** Set until the game has gone back. Until then its states are not worth reporting. */
  awaitsSnapshot = false;
  #current: Pick<Repair, "desync" | "before"> | undefined;
  #nextResync = 0;
  #inARow = 0;
  #last = { at: 0, snapshotTurn: 0, repaired: false };

  constructor(
    private readonly link: Link,
    private readonly tell: (repair: Repair) => void,
  ) {}

  /** Takes a Desync that names this player, and the state that it reported. */
  named(desync: Desync, before: Uint8Array | undefined, now: number): void {
    if (this.#current) return;
    const { at, snapshotTurn, repaired } = this.#last;
    if (now - at >= repairsExpireAfterMs && (repaired || desync.snapshotTurn > snapshotTurn))
      this.#inARow = 0;
    this.#current = { desync, before };
    if (this.#inARow === maxRepairsInARow) {
      this.#finish("unrepairable");
      return;
    }
    this.#inARow++;
    this.#last = { at: now, snapshotTurn: desync.snapshotTurn, repaired: false };
    this.awaitsSnapshot = true;
    this.#nextResync = now;
  }

  send(now: number): void {
    if (
      this.awaitsSnapshot &&
      now >= this.#nextResync &&
      this.link.send({ type: "resync", selfLimited: true })
    ) {
      this.#nextResync = now + resyncTimeoutMs;
    }
  }

  /** The connection is new, and a Resync may have been lost. */
  restart(now: number): void {
    this.#nextResync = now;
  }

  refused({ opCode }: Refusal, now: number): void {
    if (opCode === fromClient.resync.op) this.#nextResync = now + resyncRetryMs;
  }

  /** Follows the loading of a snapshot. One from the Desync's turn on is itself the agreed state. */
  restored(turn: number, state: Uint8Array): void {
    this.awaitsSnapshot = false;
    const diverged = this.#current?.desync.turn ?? Number.POSITIVE_INFINITY;
    if (turn >= diverged) this.#finish("repaired", turn === diverged ? state : undefined);
  }

  /** Follows each confirmed turn. */
  played(turn: number, state: () => Uint8Array): void {
    if (this.awaitsSnapshot || turn !== this.#current?.desync.turn) return;
    const { checksums } = this.#current.desync;
    const after = checksumOf(state());
    const truth = trueChecksum(checksums);
    const unchanged = checksums.some(({ slot, value }) => slot === this.link.welcome.slot && value === after);
    if (truth === undefined) this.#finish(unchanged ? "unchanged" : "repaired", state());
    else this.#finish(after === truth ? "repaired" : "failed", state());
  }

  #finish(outcome: Repair["outcome"], after?: Uint8Array): void {
    if (this.#current) this.tell({ type: "repair", outcome, ...this.#current, after });
    this.#last.repaired = outcome === "repaired";
    this.#current = undefined;
  }
}

/** The referee's, or else the majority's. */
function trueChecksum(checksums: SlotChecksum[]): number | undefined {
  const hasMajority = (value: number) =>
    2 * checksums.filter((other) => other.value === value).length > checksums.length;
  return checksums.find(({ slot, value }) => slot === 0 || hasMajority(value))?.value;
}

/** Remembers a checksum of each state that the game was given, so that a repair need not give it again. */
export class Confirmations {
  #first = 0;
  #sums: number[] = [];

  /** Notes the state after a turn, and says whether the game has yet to see it. */
  isNews(turn: number, state: Uint8Array): boolean {
    if (turn < this.#first || turn - this.#first > this.#sums.length) {
      this.#first = turn; // A snapshot has skipped some.
      this.#sums = [];
    }
    const known = this.#sums[turn - this.#first];
    const sum = checksumOf(state);
    this.#sums[turn - this.#first] = sum;
    return sum !== known;
  }
}
