import { diff } from "../declared/diff.js";
import { Game as DeclaredGame } from "../declared/lockstep.js";
import { equalBytes } from "../wire/bytes.js";
import type { Turn } from "../wire/douki_pb.js";
import type { Game, Played } from "./rollback.js";

/** How far a sync test goes back, and so how often it repeats each turn. */
const depthTurns = 8;

/** Names the first turn that gave two different states. */
export class SyncError extends Error {
  override readonly name = "SyncError";

  /** `first` and `second` are what `save` gave after that turn, each time. `differences` are as from `declared.diff`. */
  constructor(
    readonly turn: number,
    readonly first: Uint8Array,
    readonly second: Uint8Array,
    readonly differences: readonly string[] = diff(second, first),
  ) {
    super(
      `turn ${turn} is not deterministic: played again, its state has\n  ${differences.join("\n  ")}\n` +
        "look for Math.random, the order of a Map or a Set, a clock, or state that is not saved",
    );
  }
}

/**
 * Checks with no server that a game is deterministic. After each turn it goes back up to eight, plays
 * them again and compares the states. It throws a `SyncError` at the first difference.
 *
 * It runs in one engine, so it cannot see results, such as `Math.sin`'s, that differ between browsers.
 */
export function syncTest(game: Game, turns: Iterable<Turn>): void {
  let base = game.save();
  const recent: Played[] = [];
  for (const turn of turns) {
    game.step(turn);
    recent.push({ turn, state: game.save() });
    for (const oldest of recent.splice(0, recent.length - depthTurns)) base = oldest.state;
    game.load(base);
    for (const first of recent) {
      game.step(first.turn);
      const second = game.save();
      if (equalBytes(first.state, second)) continue;
      const type = game instanceof DeclaredGame ? game.stateType : undefined;
      throw new SyncError(first.turn.turn, first.state, second, diff(second, first.state, type));
    }
  }
}
