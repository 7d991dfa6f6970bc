import { parseLabel } from "../client/label.js";
import { wholeNumber } from "../client/options.js";
import { Checksum } from "../fixed/checksum.js";

// A runner's share of the 120 messages a second that a client may send: at most 60 inputs,
// 33 snapshot parts, these, and a ping.
const maxChecksumsPerSecond = 5;
const maxVouchersPerSecond = 2;

/**
 * What a runner needs from a match's label. Every client, in any language, works out the same terms,
 * so that their checksums and snapshots are of the same turns.
 */
export interface Terms {
  readonly intervalMs: number;
  readonly strict: boolean;
  readonly leadTurns: number;
  /** 0 when strict. */
  readonly lateTurns: number;
  /** A game further behind than this is catching up. */
  readonly levelTurns: number;
  readonly checksumEvery: number;
  /** 0 is never. */
  readonly snapshotEvery: number;
}

export function parseTerms(label: string): Terms {
  const { tick_rate, lockstep } = parseLabel(label);
  if (!lockstep) throw new TypeError("the match has no lockstep section, so there are no turns to run");
  const turns = (name: string) => wholeNumber(`the label's lockstep.${name}`, lockstep[name] ?? 0, 0);
  const rate = wholeNumber("the label's tick_rate", tick_rate, 1);
  const strict = lockstep.mode === "strict";
  const every = turns("snapshot_turns");
  return {
    intervalMs: 1000 / rate,
    strict,
    leadTurns: turns("lead_turns"),
    lateTurns: strict ? 0 : turns("late_turns"),
    levelTurns: Math.max(Math.floor(rate / 2), 4),
    checksumEvery: Math.ceil(rate / maxChecksumsPerSecond),
    snapshotEvery: every === 0 ? 0 : every * Math.ceil(rate / (every * maxVouchersPerSecond)),
  };
}

/** The value that is reported for a state. */
export function checksumOf(state: Uint8Array): number {
  return new Checksum().bytes(state).sum();
}
