import { create, type JsonObject } from "@bufbuild/protobuf";
import * as wire from "../wire/douki_pb.js";
import { decodeJson } from "../wire/encoding.js";
import { DoukiError, failure } from "./errors.js";
import { parseLabel } from "./label.js";
import { Line } from "./line.js";
import { Match } from "./match.js";
import { rpc } from "./rpc.js";
import type { Server } from "./server.js";

/** A stretch of an ended match. */
export interface ReplayPage {
  readonly label: string;
  readonly start: wire.Start;
  readonly turns: wire.Turn[];
  /** Set on the last page at least. */
  readonly end?: wire.End;
}

type Pages = AsyncIterable<ReplayPage> | Iterable<ReplayPage>;

export async function* replayPages(
  server: Server,
  key: string,
  signal?: AbortSignal,
): AsyncGenerator<ReplayPage> {
  let cursor = "";
  do {
    const reply = (await rpc(server, "douki_replay", { key, cursor }, signal)) as JsonObject;
    const page = parsePage(reply);
    cursor = typeof reply.cursor === "string" ? reply.cursor : "";
    if (cursor !== "" && page.turns.length === 0) {
      throw new DoukiError("malformed", "douki_replay: a page with no turns is not the last");
    }
    yield page;
  } while (cursor !== "");
}

function parsePage(reply: JsonObject): ReplayPage {
  try {
    if (typeof reply.label !== "string") throw new Error("the page has no label");
    return {
      label: reply.label,
      start: decodeJson(wire.StartSchema, reply.start ?? {}),
      turns: decodeJson(wire.TurnsSchema, { turns: reply.turns ?? [] }).turns,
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
  for await (const page of pages) {
    line.stream.accept({ type: "start", ...page.start });
    line.stream.accept({ type: "turns", ...create(wire.TurnsSchema, { turns: page.turns }) });
    end = page.end;
    await line.drained();
    if (line.signal.aborted) return;
  }
  if (!end) throw new DoukiError("malformed", "the replay's last page has no End");
  line.stream.accept({ type: "end", ...end });
}
