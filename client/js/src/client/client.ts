import type { Client as Nakama, Session, WebSocketAdapter } from "@heroiclabs/nakama-js";
import type { Walls } from "../walls/walls.js";
import { TextAdapter } from "./adapter.js";
import { once, repeatable } from "./answers.js";
import { Connection } from "./connection.js";
import { Departure, hasCode } from "./errors.js";
import { LifeCycle } from "./lifecycle.js";
import { Line } from "./line.js";
import { Match } from "./match.js";
import { ladder, queue, type Rating, rating, rematchOffer, type Ticket } from "./matchmaker.js";
import type { JoinOptions } from "./options.js";
import { search, stayConnected } from "./reconnect.js";
import { gather, type Recording, type ReplayPage, replayPages } from "./replay.js";
import {
  fetchMap,
  type Listing,
  listMatches,
  listPublic,
  locate,
  ownMatch,
  type PublicMatch,
  type Ref,
  resume,
  rpc,
  share,
  watchable,
} from "./rpc.js";
import { Server } from "./server.js";

/** How a `Client` reaches the server. */
export interface ClientOptions {
  /** Makes the adapter of each new socket: one of the SDK's, or your own. The default uses the global WebSocket. */
  adapter?: () => WebSocketAdapter;
  /** Give false for a player who must go on in a hidden tab, such as a bot. A page that the browser freezes pauses either way. */
  pauseWhenHidden?: boolean;
}

/**
 * One signed-in user. It holds no socket and no timer, so it needs no closing.
 * A call that takes a `signal` stops when that aborts, and rejects with its reason.
 */
export class Client {
  readonly #server: Server;

  /**
   * Takes a nakama-js Client, or one for each node that shares the database, and a session from any
   * way of signing in. The session is renewed in place, unless `autoRefreshSession` is off.
   */
  constructor(nakama: Nakama | readonly Nakama[], session: Session, options: ClientOptions = {}) {
    const { adapter = () => new TextAdapter(), pauseWhenHidden = true } = options;
    this.#server = new Server([nakama].flat(), session, adapter, new LifeCycle(pauseWhenHidden));
  }

  /**
   * Says that the game has gone to the background, or is back. A paused player stands still, and no strict turn waits for them.
   * On their return each match checks its connection at once. Time spent paused does not count towards giving up.
   */
  setPaused(paused: boolean): void {
    this.#server.life.setPaused("game", paused);
  }

  /**
   * Says that the device is on another network, or has one again. Each match moves to a new connection at once, and plays
   * on the old one until that is ready. A reconnect or a wait in the queue tries again at once.
   */
  networkChanged(): void {
    this.#server.life.networkChanged();
  }

  /** Takes a new session of the same user. All later calls and reconnects use it, those of open matches included. */
  setSession(session: Session): void {
    this.#server.setSession(session);
  }

  /** Makes a match from a config, such as `{ preset: "rts" }`, or from its JSON text. */
  create(config: object | string = {}, signal?: AbortSignal): Promise<Ref> {
    return locate(this.#server, "douki_create", config, signal);
  }

  /** Gives an open match with an equal config, or a new one, and holds a seat for 10 s. With `any_node: true`, it may be on any node. */
  find(config: object | string = {}, signal?: AbortSignal): Promise<Ref> {
    return locate(this.#server, "douki_find", config, signal);
  }

  /**
   * Finds a match that the user plays in, reviving a durable one whose server stopped.
   * The error's code is `gone` or `ended` when trying again cannot help.
   */
  resume(key: string, signal?: AbortSignal): Promise<Ref> {
    return resume(this.#server, key, signal);
  }

  /** Offers a new match with the config and the seats of an ended one, or accepts another player's offer. It is not rated. */
  rematch(key: string, signal?: AbortSignal): Promise<Ref> {
    return locate(this.#server, "douki_rematch", { key, any_node: true }, signal);
  }

  /** Waits until a player offers a rematch of an ended match, and gives their user id. */
  rematchOffer(key: string, signal?: AbortSignal): Promise<string> {
    return orAborted(signal, rematchOffer(this.#server, key, signal));
  }

  /** Turns an offer down, which cancels its match. */
  async declineRematch(key: string, signal?: AbortSignal): Promise<void> {
    await this.#server.call(rpc("douki_offer", { key, decline: true }), repeatable, signal);
  }

  /** Gives the user's own entry on a ladder, which is a preset's `rating`. */
  rating(name: string, signal?: AbortSignal): Promise<Rating> {
    return rating(this.#server, name, signal);
  }

  /** Gives a ladder's best entries, up to 100. */
  top(name: string, count = 10, signal?: AbortSignal): Promise<Rating[]> {
    return ladder(this.#server, { name, limit: count }, signal);
  }

  /** Gives the user's entry with up to so many on each side, best first. It gives none before their first match. */
  around(name: string, count = 10, signal?: AbortSignal): Promise<Rating[]> {
    return ladder(this.#server, { name, limit: count, around: true }, signal);
  }

  /**
   * Waits until the server has made a match for this user. Aborting leaves the queue, and a refusal is an `HTTPError`.
   * The wait outlasts a pause, a lost connection and a dead node. The error's code is `disconnected` once no node has answered for two minutes.
   */
  queue(ticket: Ticket, signal?: AbortSignal): Promise<Ref> {
    return orAborted(signal, queue(this.#server, ticket, signal));
  }

  /** `queue`, with a ticket that has only a preset and the numbers of players. */
  matchmake(preset: string, minPlayers: number, maxPlayers: number, signal?: AbortSignal): Promise<Ref> {
    return this.queue({ preset, minPlayers, maxPlayers }, signal);
  }

  /**
   * Enters a match, and resolves once the server has welcomed the user; `signal` covers only that.
   * A refusal is a `JoinError`, and a match that no node knows is `gone`.
   */
  async join(
    ref: Pick<Ref, "id"> & Partial<Ref>,
    options: JoinOptions = {},
    signal?: AbortSignal,
  ): Promise<Match> {
    return join(this.#server, new Line(options), ref.id, signal, ref.key);
  }

  /**
   * Enters the match that the user was playing when the app last ran, on whichever node. That is the newest one which
   * keeps their seat, or else the zone of their character. If there is neither, it gives `undefined`.
   */
  async rejoin(options: JoinOptions = {}, signal?: AbortSignal): Promise<Match | undefined> {
    const ref = await ownMatch(this.#server, signal);
    return ref && this.join(ref, options, signal);
  }

  /** Lists up to 50 running matches that anyone can watch, of one preset or of all. The most watched come first, and then the newest. */
  publicMatches(preset = "", signal?: AbortSignal): Promise<PublicMatch[]> {
    return listPublic(this.#server, preset, signal);
  }

  /** Enters a running match as a spectator. The error's code is `gone` if the user may watch none with this key. */
  async watch(key: string, options: JoinOptions = {}, signal?: AbortSignal): Promise<Match> {
    return this.join(await watchable(this.#server, key, signal), { ...options, spectator: true }, signal);
  }

  /** Fetches the walls of a map, such as the `world.map` of a match's label. */
  map(name: string, signal?: AbortSignal): Promise<Walls> {
    return fetchMap(this.#server, name, signal);
  }

  /** Lists the user's running and ended matches, newest first. */
  matches(signal?: AbortSignal): AsyncIterable<Listing> {
    return listMatches(this.#server, signal);
  }

  /** Gives a token with which anyone can fetch the replay of a match that the user plays in. */
  share(key: string, signal?: AbortSignal): Promise<string> {
    return share(this.#server, key, signal);
  }

  /** Fetches a whole ended match: one that the user played in, or one that has been shared with this token. */
  recording(key: string, token?: string, signal?: AbortSignal): Promise<Recording> {
    return gather(replayPages(this.#server, { key, token }, signal));
  }

  /** Fetches the replay of an ended match that the user played in. `play` turns it into events. */
  replayPages(key: string, signal?: AbortSignal): AsyncIterable<ReplayPage> {
    return replayPages(this.#server, { key }, signal);
  }

  /** Calls any of the server's RPCs that answers in JSON. A refusal is an `HTTPError`. It is never repeated on another node if it may have run. */
  rpc(id: string, payload: object | string = {}, signal?: AbortSignal): Promise<unknown> {
    return this.#server.call(rpc(id, payload), once, signal);
  }
}

export async function join(
  server: Server,
  line: Line,
  matchId: string,
  signal?: AbortSignal,
  key = "",
): Promise<Match> {
  server.life.follow(line, line.signal);
  const connecting = Connection.openAwake(server, line, matchId, signal).catch((error) => {
    if (!(error instanceof Departure || hasCode(error, "try_again"))) throw error;
    return search(server, line, { id: matchId, key }, error, signal);
  });
  const connection = await orAborted(signal, connecting).catch((error) => {
    line.close();
    throw error;
  });
  line.adopt(connection);
  line.closeAfter(stayConnected(server, line, connection));
  return new Match(line, (name) => fetchMap(server, name, line.signal));
}

/** An abort closes a socket, but it is the abort that the caller should hear of. */
function orAborted<T>(signal: AbortSignal | undefined, work: Promise<T>): Promise<T> {
  return work.catch((error) => Promise.reject(signal?.aborted ? signal.reason : error));
}
