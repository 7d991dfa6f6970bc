import type { ReplayPage } from "douki";
import type { Label } from "../net/label.js";
import { Battle, fieldWidth } from "./battle.js";
import { Tape } from "./tape.js";

export interface Recording {
  readonly tape: Tape;
  readonly tickRate: number;
  /** What the players reported at the end: the checksum of the last state. */
  readonly result: string;
}

/** Gathers the pages of an ended match's replay. */
export async function fetchRecording(pages: AsyncIterable<ReplayPage>): Promise<Recording> {
  const all: ReplayPage[] = [];
  for await (const page of pages) all.push(page);
  const last = all.at(-1);
  if (!last?.end) throw new Error("the replay has no end");
  const label: Label = JSON.parse(last.label);
  const turns = all.flatMap((page) => page.turns);
  return {
    tape: new Tape(new Battle(last.start, fieldWidth(label)), turns),
    tickRate: label.tick_rate,
    result: new TextDecoder().decode(last.end.result),
  };
}
