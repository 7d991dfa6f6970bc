// How a battle ended: the checksum of its last state, and then each slot that has the best score.
import type { Recording } from "douki";
import { displayName } from "../net/users.js";
import { isClaim } from "./orders.js";
import { checksum, decode } from "./state.js";

/** The referee's, byte for byte. */
export function resultOf(lastState: Uint8Array): Uint8Array {
  const { armies } = decode(lastState);
  const best = armies.filter(({ score }) => armies.every((other) => other.score <= score));
  return new TextEncoder().encode([checksum(lastState), ...best.map(({ slot }) => slot)].join(" "));
}

export function readResult({ end }: Recording): { sum: string; winners: number[] } {
  const [sum = "", ...slots] = new TextDecoder().decode(end.result).split(" ");
  return { sum, winners: slots.map(Number) };
}

/** Says who won, and whose claim to have won the referee set aside. */
export function announce(recording: Recording, ownSlot: number): string {
  const names = new Map(recording.start.players.map(({ slot, username }) => [slot, displayName(username)]));
  const nameOf = (slot: number) => `${names.get(slot)}${slot === ownSlot ? " (you)" : ""}`;
  const claimants = new Set<string>();
  for (const { joined, inputs } of recording.turns) {
    for (const { slot, username } of joined) names.set(slot, displayName(username));
    for (const { slot, ops } of inputs) if (ops.some(isClaim)) claimants.add(nameOf(slot));
  }
  const winners = readResult(recording).winners.map(nameOf);
  const list = (all: Iterable<string>) => new Intl.ListFormat("en").format(all);
  const sentences = [];
  if (winners.length === 1) sentences.push(`${winners[0]} won.`);
  if (winners.length > 1) sentences.push(`${list(winners)} won, with equal scores.`);
  if (claimants.size > 0)
    sentences.push(`${list(claimants)} claimed a win by cheating, and the referee overruled that claim.`);
  return sentences.join(" ");
}
