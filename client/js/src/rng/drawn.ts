import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { whole } from "./check.js";

/** A number that the server says it drew. A `wire.Drawn` is one. */
export interface Draw {
  readonly index: number;
  readonly bound: number;
  readonly value: number;
}

/** The SHA-256 of a match's secret, which the server publishes at the start. */
export function commitment(secret: Uint8Array): Uint8Array {
  return sha256(secret);
}

/** The server's draw number `index`, in [0, bound). */
export function drawn(secret: Uint8Array, index: number, bound: number): number {
  const message = new Uint8Array(8);
  new DataView(message.buffer).setUint32(4, whole("the index", index));
  const mac = hmac(sha256, secret, message);
  const first = new DataView(mac.buffer, mac.byteOffset).getBigUint64(0);
  return Number(first % BigInt(whole("the bound", bound, 1)));
}

/**
 * Throws unless `secret` is the one committed to and gives each of the draws. They may be any part of
 * a match's draws; whoever has them all should also see that no index is missing.
 */
export function verify(committed: Uint8Array, secret: Uint8Array, draws: Iterable<Draw>): void {
  if (secret.length === 0) {
    throw new Error("there is no secret: the server reveals it when the match has ended");
  }
  if (bytesToHex(commitment(secret)) !== bytesToHex(committed)) {
    throw new Error("the secret does not match the commitment");
  }
  for (const { index, bound, value } of draws) {
    if (bound === 0) throw new Error(`draw ${index} has a bound of 0`);
    const want = drawn(secret, index, bound);
    if (value !== want) throw new Error(`draw ${index} is ${value}, but the secret gives ${want}`);
  }
}
