// The battle's ops: all that a player ever sends of it.
import type { smooth } from "douki";

const rallyOp = 1;
const finishOp = 2;
const claimOp = 3;

/** Moves the sender's flag to a point of the field. */
export function rally({ x, y }: smooth.Point): Uint8Array {
  return Uint8Array.from(Uint8ClampedArray.of(rallyOp, x, y));
}

/** Ends the battle for everyone. */
export function finish(): Uint8Array {
  return Uint8Array.of(finishOp);
}

/** Tells the other players, and the replay, that the sender has reported a win. The battle ignores it. */
export function claim(): Uint8Array {
  return Uint8Array.of(claimOp);
}

export const isClaim = ([kind]: Uint8Array) => kind === claimOp;

/** Reads an op. Another player may send any bytes at all, and those that mean nothing give undefined. */
export function readOrder([kind, x, y]: Uint8Array): smooth.Point | "finish" | undefined {
  if (kind === finishOp) return "finish";
  return kind === rallyOp && x !== undefined && y !== undefined ? { x, y } : undefined;
}
