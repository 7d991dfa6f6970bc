import { failure } from "./errors.js";

/** What the client needs of a match's label. Nothing in it has been checked. */
export interface Label {
  key?: unknown;
  durable?: unknown;
  tick_rate?: unknown;
  lockstep?: Record<string, unknown> | null;
}

export function parseLabel(text: string): Label {
  try {
    return JSON.parse(text) ?? {};
  } catch (error) {
    throw failure("malformed", "reading the match's label", error);
  }
}
