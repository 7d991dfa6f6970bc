import { create, type JsonObject } from "@bufbuild/protobuf";
import * as wire from "../wire/douki_pb.js";
import { decodeJson } from "../wire/encoding.js";
import { codeOf, grpc, repeatable, verdict } from "./answers.js";
import { DoukiError, failure, hasCode } from "./errors.js";
import { parseLabel } from "./label.js";
import { Line } from "./line.js";
import { Match } from "./match.js";
import { rpc } from "./rpc.js";
import type { Server } from "./server.js";
import { BackOff } from "./timers.js";

/** With the back-off between them, these outlast a restart of the server. */
const maxPageAttempts = 8;

/** A stretch of an ended match. */
export interface ReplayPage {
  readonly label: string;
  readonly start: wire.Start;
  readonly turns: wire.Turn[];
  /** The recording of its world, if it had `world.record`. A `WorldPlayback` plays it. */
  readonly frames?: wire.Frame[];
  /** Set on the last page at least. */
  readonly end?: wire.End;
}

/** A whole ended match, in memory. */
export interface Recording extends ReplayPage {
  readonly end: wire.End;
}

type Pages = AsyncIterable<ReplayPage> | Iterable<ReplayPage>;

export async function* replayPages(
  server: Server,
  wanted: { key: string; token?: string; form?: "turns" },
  signal?: AbortSignal,
): AsyncGenerator<ReplayPage> {
  let cursor = "";
  let last = 0;
  do {
    const reply = await fetchPage(server, { form: "frames", ...wanted, cursor }, signal);
    const page = parsePage(reply);
    cursor = typeof reply.cursor === "string" ? reply.cursor : "";
    if (cursor !== "" && page.turns.length === 0 && !page.frames?.length) {
      throw new DoukiError("malformed", "douki_replay: an empty page is not the last");
    }
    last = followOn(page, last);
    yield page;
  } while (cursor !== "");
}

/** Gives a page's last turn, and throws if any is missing since the one before the page. */
export function followOn(page: Pick<ReplayPage, "turns">, last: number): number {
  for (const { turn } of page.turns) {
    if (turn !== ++last)
      throw new DoukiError("malformed", `the replay has turn ${turn} where turn ${last} belongs`);
  }
  return last;
}

async function fetchPage(server: Server, payload: object, signal?: AbortSignal): Promise<JsonObject> {
  for (let attempt = 1, pause = new BackOff(); ; attempt++) {
    try {
      return (await server.call(rpc("douki_replay", payload), repeatable, signal)) as JsonObject;
    } catch (error) {
      const mayPass = repeatable(error) !== verdict.final || codeOf(error) === grpc.resourceExhausted;
      if (!mayPass || hasCode(error, "malformed") || attempt === maxPageAttempts || signal?.aborted)
        throw error;
    }
    await pause.sleep(signal);
  }
}

export async function gather(pages: Pages): Promise<Recording> {
  const all: ReplayPage[] = [];
  let turn = 0;
  for await (const page of pages) {
    turn = followOn(page, turn);
    all.push(page);
  }
  const last = all.at(-1);
  if (!last?.end) throw new DoukiError("malformed", "the replay's last page has no End");
  const frames = all.flatMap((page) => page.frames ?? []);
  const turns = all.flatMap((page) => page.turns);
  return { ...last, end: last.end, turns, ...(frames.length > 0 ? { frames } : {}) };
}

/** Reads the frames in an answer of `douki_replay` that was asked for with `form: "frames"`. */
export function framesOf(reply: JsonObject): wire.Frame[] {
  return decodeJson(wire.FramesSchema, { frames: reply.frames ?? [] }).frames;
}

export function parsePage(reply: JsonObject): ReplayPage {
  try {
    if (typeof reply.label !== "string") throw new Error("the page has no label");
    return {
      label: reply.label,
      start: decodeJson(wire.StartSchema, reply.start ?? {}),
      turns: decodeJson(wire.TurnsSchema, { turns: reply.turns ?? [] }).turns,
      ...(reply.frames ? { frames: framesOf(reply) } : {}),
      ...(reply.end ? { end: decodeJson(wire.EndSchema, reply.end) } : {}),
    };
  } catch (error) {
    throw failure("malformed", "reading a page of douki_replay", error);
  }
}

/**
 * Gives a replay as the events that a spectator would have had, as fast as they are taken.
 * One that breaks off gives its good turns, and then closes with the reason.
 */
export async function play(pages: Pages): Promise<Match> {
  const rest = (async function* () {
    yield* pages;
  })();
  const first = await rest.next();
  if (first.done) throw new DoukiError("malformed", "the replay has no pages");
  const { label } = first.value;
  const line = new Line({ spectator: true });
  line.stream.welcomed(create(wire.WelcomeSchema, { key: String(parseLabel(label).key ?? ""), label }));
  const all = async function* () {
    yield first.value;
    yield* rest;
  };
  line.closeAfter(feed(line, all()));
  return new Match(line);
}

/** Gives a line what it lacks of a replay, fetching each page only when the game is ready for it. */
export async function feed(line: Line, pages: Pages): Promise<void> {
  let end: wire.End | undefined;
  let turn = 0;
  for await (const page of pages) {
    turn = followOn(page, turn);
    line.stream.accept({ type: "start", ...page.start });
    line.stream.accept({ type: "turns", ...create(wire.TurnsSchema, { turns: page.turns }) });
    end = page.end;
    await line.drained();
    if (line.signal.aborted) return;
  }
  if (!end) throw new DoukiError("malformed", "the replay's last page has no End");
  line.stream.accept({ type: "end", ...end });
}
