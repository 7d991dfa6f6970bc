import { codeOf, grpc } from "./answers.js";
import { Connection } from "./connection.js";
import { Departure, DoukiError, failure, hasCode, Missing, Shutdown } from "./errors.js";
import { parseLabel } from "./label.js";
import type { Stopwatch } from "./lifecycle.js";
import type { Line } from "./line.js";
import { feed, replayPages } from "./replay.js";
import { type Ref, resume, watchable } from "./rpc.js";
import type { Server } from "./server.js";
import { BackOff } from "./timers.js";

/** How long a match must be `Missing` to count as gone. Players resume well within it. */
const missingPatienceMs = 15_000;
/** The least time for which a client tries to reach another zone. */
const travelPatienceMs = 30_000;
/** How many connections in a row may end on a malformed message; then the match closes. */
const maxMalformedStays = 5;

/** The codes after which another attempt would fare no better. */
const hopeless = [
  "gone",
  "ended",
  "match_full",
  "already_started",
  "not_invited",
  "not_admitted",
  "bad_metadata",
  "removed",
  "replaced",
];

const isUnauthorized = (error: unknown) => codeOf(error) === grpc.unauthenticated;

/** Serves one connection after another until the match is over, or throws why there can be no more. */
export async function stayConnected(server: Server, line: Line, first: Connection): Promise<void> {
  for (let connection = first, malformed = 0; ; ) {
    let lost: DoukiError | undefined;
    try {
      return await connection.serve();
    } catch (error) {
      line.connection = undefined;
      malformed = hasCode(error, "malformed") ? malformed + 1 : 0;
      if (!(error instanceof DoukiError && worthReconnecting(line, error)) || malformed === maxMalformedStays)
        throw error;
      lost = error;
    } finally {
      if (!lost || lost instanceof Departure) connection.handover?.giveUp();
    }
    const travels = lost instanceof Departure;
    const handover = travels ? undefined : connection.handover;
    if (!travels && !handover?.succeeded) line.emit({ type: "status", state: "reconnecting", error: lost });
    const ref = { id: connection.matchId, key: connection.welcome.key };
    const next = await handover?.next;
    if (!next) await line.drained();
    try {
      connection = next ?? (await search(server, line, ref, lost, line.signal));
    } catch (error) {
      if (!hasCode(error, "ended")) throw error;
      return finishFromReplay(server, line);
    }
    line.adopt(connection);
    if (!travels) line.emit({ type: "status", state: "connected" });
  }
}

/** Finds a way back into a match, or into the zone that it sends the player to. */
export function search(
  server: Server,
  line: Line,
  ref: Ref,
  lost: DoukiError,
  signal?: AbortSignal,
): Promise<Connection> {
  const forMs = Math.max(line.options.reconnectForMs, lost instanceof Departure ? travelPatienceMs : 0);
  return server.life.within(forMs, signal, (limit, trying) =>
    new Search(server, line, ref.id, ref.key).run(lost, forMs, limit, trying),
  );
}

function worthReconnecting(line: Line, error: DoukiError): boolean {
  if (error instanceof Departure) return true;
  if (line.options.reconnectForMs === 0) return false;
  // One who stalled a lobby by never getting ready would only stall it again.
  if (error.code === "stalled") return line.stream.started;
  return hasCode(error, "disconnected", "malformed", "lagging", "try_again");
}

/** Gives the game the turns and the End that went out while it was away. */
async function finishFromReplay(server: Server, line: Line): Promise<void> {
  try {
    await feed(line, replayPages(server, { key: line.stream.welcome.key, form: "turns" }, line.signal));
  } catch (error) {
    throw hasCode(error, "unfair_draw")
      ? error
      : failure("ended", "the match has ended, and its replay cannot be had", error);
  }
}

/** The search for a way back into a match, whose id may have changed. */
class Search {
  constructor(
    private readonly server: Server,
    private readonly line: Line,
    private matchId: string,
    private key: string,
  ) {}

  async run(
    lost: DoukiError,
    reconnectForMs: number,
    signal: AbortSignal,
    trying: Stopwatch,
  ): Promise<Connection> {
    // After a shutdown the match has not ended, but its database may be away.
    const patienceMs =
      lost instanceof Shutdown ? reconnectForMs : Math.min(missingPatienceMs, reconnectForMs / 2);
    // A stopping node can leave a join unanswered until it exits.
    if (lost instanceof Shutdown && this.line.stream.welcome.slot !== 0) this.matchId = "";
    let missingSince = 0;
    let cause: unknown = lost;
    let travelled = false;
    // The server spaces its matches out, and each waits for its last player.
    let atOnce = lost instanceof Shutdown;
    for (let pause = new BackOff(); ; atOnce = false) {
      if (cause instanceof Departure) {
        this.line.stream.depart(cause.to);
        [this.matchId, this.key] = ["", cause.to.key];
        [atOnce, travelled] = [!travelled, true];
      }
      try {
        return await this.server.life.persist(signal, async (signal, again) => {
          if (again) [trying.spentMs, missingSince, pause] = [0, 0, new BackOff()];
          else if (!atOnce) await pause.sleep(signal);
          signal.throwIfAborted();
          return this.#connect(signal).catch((error) => this.#connectElsewhere(error, signal));
        });
      } catch (error) {
        if (signal.aborted)
          throw failure("disconnected", `not connected after trying for ${reconnectForMs} ms`, cause);
        if (!(error instanceof Missing)) missingSince = trying.spentMs;
        // A character can be nowhere else, so it waits for a seat.
        const mayPass =
          (error instanceof Missing && trying.spentMs - missingSince < patienceMs) ||
          (travelled && hasCode(error, "match_full"));
        if (!mayPass && (hasCode(error, ...hopeless) || isUnauthorized(error))) throw error;
        cause = error;
      }
    }
  }

  #connect(signal: AbortSignal): Promise<Connection> {
    if (this.matchId === "") return Promise.reject(new DoukiError("gone", "the match has yet to be found"));
    return Connection.open(this.server, this.line, this.matchId, signal);
  }

  /** Asks where the match is now. */
  async #connectElsewhere(why: unknown, signal: AbortSignal): Promise<Connection> {
    if (hasCode(why, "disconnected", "replaced") || isUnauthorized(why)) throw why;
    const id = await this.#lookUp(signal).catch((error) => {
      if (why instanceof Missing && hasCode(error, "gone")) throw why;
      throw hasCode(why, "gone") || hasCode(error, "ended") || isUnauthorized(error) ? error : why;
    });
    try {
      if (id === this.matchId && !hasCode(why, "gone")) throw why;
      this.matchId = id;
      return await this.#connect(signal);
    } catch (error) {
      throw hasCode(error, "gone")
        ? new DoukiError("disconnected", "the match is on a node that cannot be reached")
        : error;
    }
  }

  /** A spectator may not resume a match, so it asks for one that the players have resumed. */
  async #lookUp(signal: AbortSignal): Promise<string> {
    const { key } = this;
    const { label, slot } = this.line.stream.welcome;
    if (slot !== 0 || label === "") return (await resume(this.server, key, signal)).id;
    if (parseLabel(label).durable !== true) throw new DoukiError("gone", "the match is gone");
    return (await watchable(this.server, key, signal).catch(() => Promise.reject(new Missing()))).id;
  }
}
