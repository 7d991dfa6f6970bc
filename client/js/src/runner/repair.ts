import type { EventOf } from "../client/event.js";
import type { Desync, Refusal, SlotChecksum } from "../wire/douki_pb.js";
import { fromClient } from "../wire/messages.js";
import type { Link } from "./link.js";
import { checksumOf, type Terms } from "./terms.js";

// A repair costs as long as the turns that it plays again took, and at least minRepairCostMs. The next waits
// until all but freeRepairs are paid for. That bounds what a broken build, or an opponent's lies, can cost.
const minRepairCostMs = 2000;
const freeRepairs = 2;

// A snapshot takes so long to be agreed, and then goes up at least this fast.
const agreeMs = 2000;
const uploadBytesPerMs = 50;

// A Resync is sent again this long after a refusal, or after no answer at all.
const resyncRetryMs = 1000;
const resyncTimeoutMs = 30_000;

type Repair = EventOf<"repair">;

/** Brings a diverged game back in step, and says how that went. */
export class Repairer {
  /** Set from a repair's beginning until the game has gone back. Its states are then not worth reporting. */
  awaitsSnapshot = false;
  #current: Pick<Repair, "desync" | "before"> | undefined;
  /** Set until its time has come. Play goes on meanwhile. */
  #deferred = false;
  #nextResync = 0;
  /** The last that was played. */
  #turn = 0;
  #paidAt = 0;
  #credit = 0;
  /** Playing this turn again goes wrong again. */
  #faultTurn = 0;
  /** By this one the server should have a later snapshot. */
  #clearTurn = 0;

  constructor(
    private readonly link: Link,
    private readonly terms: Terms,
    private readonly tell: (repair: Repair) => void,
  ) {}

  /** Takes a Desync that names this player, and the state that it reported. */
  named(desync: Desync, before: Uint8Array | undefined, now: number): void {
    if (this.#current) return;
    if (desync.snapshotTurn >= this.#faultTurn) this.#clearTurn = 0;
    [this.#current, this.#deferred] = [{ desync, before }, true];
    if (this.#faultTurn > 0 && this.terms.snapshotEvery === 0) this.#finish("unrepairable");
    this.#begin(now);
  }

  /** Starts a repair whose time has come. */
  #begin(now: number): void {
    if (this.#deferred && this.#turn >= this.#clearTurn && now >= this.#paidAt - this.#credit)
      [this.#deferred, this.awaitsSnapshot, this.#nextResync] = [false, true, now];
  }

  send(now: number): void {
    this.#begin(now);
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
  restored(turn: number, state: Uint8Array, now: number): void {
    if (this.awaitsSnapshot) {
      const cost = Math.max((this.#turn - turn) * this.terms.intervalMs, minRepairCostMs);
      this.#paidAt = Math.max(this.#paidAt, now) + cost;
      this.#credit = Math.max(this.#credit, freeRepairs * cost);
    }
    [this.#turn, this.awaitsSnapshot] = [turn, false];
    const diverged = this.#current?.desync.turn ?? Number.POSITIVE_INFINITY;
    if (turn >= diverged) this.#finish("repaired", turn === diverged ? state : undefined);
  }

  /** Follows each confirmed turn. */
  played(turn: number, state: () => Uint8Array): void {
    this.#turn = turn;
    if (this.#deferred || this.awaitsSnapshot || turn !== this.#current?.desync.turn) return;
    const { checksums } = this.#current.desync;
    const after = checksumOf(state());
    const truth = trueChecksum(checksums);
    const unchanged = checksums.some(({ slot, value }) => slot === this.link.welcome.slot && value === after);
    if (truth !== undefined && after !== truth) {
      const every = Math.max(this.terms.snapshotEvery, 1);
      const uploadMs = agreeMs + state().length / uploadBytesPerMs;
      this.#faultTurn = turn;
      this.#clearTurn = Math.ceil(turn / every) * every + Math.floor(uploadMs / this.terms.intervalMs);
    }
    if (truth === undefined) this.#finish(unchanged ? "unchanged" : "repaired", state());
    else this.#finish(after === truth ? "repaired" : "failed", state());
  }

  #finish(outcome: Repair["outcome"], after?: Uint8Array): void {
    if (this.#current) this.tell({ type: "repair", outcome, ...this.#current, after });
    [this.#current, this.#deferred] = [undefined, false];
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
