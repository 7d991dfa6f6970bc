import { repeatable, verdict } from "./answers.js";
import { DoukiError, failure } from "./errors.js";
import type { Stopwatch } from "./lifecycle.js";
import { type Ref, refIn, rpc } from "./rpc.js";
import type { Server } from "./server.js";
import { BackOff, sleep } from "./timers.js";

/** How long a wait goes on while no node answers. */
const patienceMs = 120_000;
/** How long a paused game stays unpaired. One that still runs after that, as in a hidden tab, can also join. */
const pauseRestMs = 5000;
const offerIntervalMs = 1000;

/** Asks the server's queue for a match. It needs only `preset`. */
export interface Ticket {
  readonly preset: string;
  /** The game's version. Players meet only those of the same version and region. */
  readonly version?: string;
  readonly region?: string;
  /** These five narrow whom the user meets, in a preset that is not rated. */
  readonly minPlayers?: number;
  readonly maxPlayers?: number;
  /** What the number of players must divide by. */
  readonly multiple?: number;
  /** Terms such as `+properties.mode:ctf` and `-properties.level:>=10`. */
  readonly query?: string;
  /** What others' queries see. Teams are balanced by the number `skill`. */
  readonly properties?: Readonly<Record<string, string | number>>;
  /**
   * Players who will be on one team. The leader gives `size`, and `invite` is called with a code to pass to the
   * others. They give that `code`, and the party queues, with the leader's ticket, once it is whole.
   */
  readonly party?: { size: number; invite(code: string): void } | { code: string };
  /** Hears every few seconds how long the user has waited, and how many wait for the same. */
  readonly onWaiting?: (progress: { waitedSec: number; waiting: number }) => void;
}

interface Reply {
  match_id?: string;
  ticket?: string;
  party_code?: string;
  waited_sec?: number;
  waiting?: number;
}

export function queue(server: Server, ticket: Ticket, signal?: AbortSignal): Promise<Ref> {
  return server.life.within(patienceMs, signal, (patient, trying) =>
    waitInQueue(server, ticket, signal, patient, trying),
  );
}

async function waitInQueue(
  server: Server,
  ticket: Ticket,
  signal: AbortSignal | undefined,
  patient: AbortSignal,
  trying: Stopwatch,
): Promise<Ref> {
  const { preset, version, region, minPlayers, maxPlayers, multiple, query, properties, party } = ticket;
  const leader = party && !("code" in party) ? party : undefined;
  const request = {
    ...{ preset, version, region, multiple, query, properties },
    min_players: minPlayers,
    max_players: maxPlayers,
    party_size: leader?.size,
    party_code: party && "code" in party ? party.code : undefined,
  };
  let last: Reply = {};
  let rests = false;
  // It may fail unheeded, since a ticket that is not asked after lapses.
  const tell = (news: object) => {
    if (last.ticket)
      server.call(rpc("douki_queue", { ticket: last.ticket, ...news }), repeatable).catch(() => {});
  };
  const setPaused = (paused: boolean) => {
    rests = paused && last.ticket !== undefined;
    if (!rests) return;
    server.life.wake();
    tell({ pause: true });
  };
  if (!patient.aborted) server.life.follow({ setPaused }, patient);
  for (let pauses = new BackOff(), failed = false; ; ) {
    let reply: Reply | undefined;
    try {
      const call = rpc("douki_queue", { ...request, ticket: last.ticket });
      reply = await server.life.persist(patient, async (signal, again) => {
        if (again) [trying.spentMs, pauses] = [0, new BackOff()];
        else if (failed) await pauses.sleep(signal);
        if (rests) await sleep(pauseRestMs, signal);
        signal.throwIfAborted();
        rests = false;
        return (await server.call(call, repeatable, signal)) as Reply | undefined;
      });
    } catch (error) {
      if (signal?.aborted) tell({ leave: true });
      if (signal?.aborted || repeatable(error) === verdict.final) throw error;
      if (patient.aborted || !(last.ticket || server.life.paused))
        throw failure("disconnected", "douki_queue", error);
      failed = true;
      continue;
    }
    if (reply?.match_id || !reply?.ticket) return refIn(server, "douki_queue", reply);
    if (reply.party_code && reply.party_code !== last.party_code) leader?.invite(reply.party_code);
    [last, trying.spentMs, pauses, failed] = [reply, 0, new BackOff(), false];
    ticket.onWaiting?.({ waitedSec: reply.waited_sec ?? 0, waiting: reply.waiting ?? 0 });
  }
}

export async function rematchOffer(server: Server, key: string, signal?: AbortSignal): Promise<string> {
  for (; ; await sleep(offerIntervalMs, signal ?? new AbortController().signal)) {
    try {
      const reply = await server.call(rpc("douki_offer", { key }), repeatable, signal);
      const by = (reply as { offered_by?: string } | undefined)?.offered_by;
      if (by) return by;
    } catch (error) {
      if (signal?.aborted || repeatable(error) === verdict.final) throw error;
    }
  }
}

/** A user's entry on a ladder. */
export interface Rating {
  readonly userId: string;
  readonly username: string;
  /** Their estimated skill, and how unsure that is. A ladder is sorted by `mu - 3 * sigma`. */
  readonly mu: number;
  readonly sigma: number;
  readonly matches: number;
  /** It counts from 1, and is 0 before the first match. */
  readonly rank: number;
}

type Entry = Omit<Rating, "userId"> & { user_id: string };

function ratingIn(entry: unknown): Rating {
  if (typeof (entry as Entry | undefined)?.mu !== "number")
    throw new DoukiError("malformed", "the reply has no rating");
  const { user_id: userId, ...rest } = entry as Entry;
  return { userId, ...rest };
}

export async function rating(server: Server, name: string, signal?: AbortSignal): Promise<Rating> {
  return ratingIn(await server.call(rpc("douki_rating", { name }), repeatable, signal));
}

export async function ladder(server: Server, request: object, signal?: AbortSignal): Promise<Rating[]> {
  const reply = await server.call(rpc("douki_ladder", request), repeatable, signal);
  return ((reply as { entries?: unknown[] } | undefined)?.entries ?? []).map(ratingIn);
}
