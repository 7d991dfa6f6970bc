// The battle's state, and its saved form: little-endian 32-bit integers, each list after its length.
import { fixed } from "douki";

export interface Body {
  at: fixed.Vec;
  /** Where it stood a turn ago. Only drawing reads this, so it is not saved. */
  was: fixed.Vec;
}

export interface Monster extends Body {
  health: number;
}

export interface Unit extends Body {
  /** What it shot at in this turn. Not saved either. */
  target?: Monster;
}

export interface Army {
  readonly slot: number;
  /** In the state, so that it reaches those who join from a snapshot. */
  readonly username: string;
  /** The turn in which its player left, or 0 while they are here. */
  leftAt: number;
  score: number;
  flag: fixed.Vec;
  readonly units: Unit[];
}

export interface State {
  turn: number;
  over: boolean;
  armies: Army[];
  monsters: Monster[];
}

export function bodyAt(at: fixed.Vec): Body {
  return { at, was: at };
}

export function encode({ turn, over, armies, monsters }: State): Uint8Array {
  const words = [turn, Number(over), armies.length];
  for (const { slot, username, leftAt, score, flag, units } of armies) {
    const name = new TextEncoder().encode(username);
    words.push(slot, name.length, ...name, leftAt, score, flag.x, flag.y, units.length);
    for (const { at } of units) words.push(at.x, at.y);
  }
  words.push(monsters.length);
  for (const { at, health } of monsters) words.push(at.x, at.y, health);

  const saved = new DataView(new ArrayBuffer(4 * words.length));
  for (const [i, word] of words.entries()) saved.setInt32(4 * i, word, true);
  return new Uint8Array(saved.buffer);
}

/** Throws a RangeError if the bytes are cut short. */
export function decode(saved: Uint8Array): State {
  const view = new DataView(saved.buffer, saved.byteOffset, saved.byteLength);
  let read = 0;
  const word = () => view.getInt32(4 * read++, true);
  const point = () => ({ x: fixed.raw(word()), y: fixed.raw(word()) });
  const list = <T>(item: () => T) => Array.from({ length: word() }, item);
  return {
    turn: word(),
    over: word() === 1,
    armies: list(() => ({
      slot: word(),
      username: new TextDecoder().decode(Uint8Array.from(list(word))),
      leftAt: word(),
      score: word(),
      flag: point(),
      units: list(() => bodyAt(point())),
    })),
    monsters: list(() => ({ ...bodyAt(point()), health: word() })),
  };
}

/** The checksum that a runner reports for a saved state, as eight hex digits. */
export function checksum(saved: Uint8Array): string {
  return new fixed.Checksum().bytes(saved).sum().toString(16).padStart(8, "0");
}
