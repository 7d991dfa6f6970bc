import { bySocket, type Judge, verdict } from "./answers.js";
import { DoukiError, hasCode, refused } from "./errors.js";
import { defaultSilenceMs } from "./options.js";
import type { Server } from "./server.js";
import { Silence } from "./silence.js";
import { type Envelope, evictionOf, type Presence, type Socket } from "./socket.js";

const querySyntax = /[-+=&|><!(){}[\]^"~*?:\\/ ]/g;

/** A request to Nakama's matchmaker. The server needs `matchmaker` in DOUKI_HOOKS. */
export interface Ticket {
  readonly preset: string;
  /** The game's version. Players meet only those of the same one. */
  readonly version?: string;
  readonly minPlayers: number;
  readonly maxPlayers: number;
  /** What the number of players must divide by, such as the number of teams. */
  readonly multiple?: number;
  /** In Nakama's query syntax. It is added to the term for the preset and the version. */
  readonly query?: string;
  /** What others' queries see. Teams are balanced by the number `skill`. */
  readonly properties?: Readonly<Record<string, string | number>>;
  /**
   * Players who will be on one team. The leader gives `size`, and `invite` is called with a code to pass to the
   * others. They give that `code`, and the party queues, with the leader's ticket, once it is whole.
   */
  readonly party?: { size: number; invite(code: string): void } | { code: string };
}

/** Gives the id of the match that the matchmaker made. */
export function queue(server: Server, ticket: Ticket, signal?: AbortSignal): Promise<string> {
  const wait = new Wait(ticket);
  const use = async (socket: Socket) => {
    const check = (quiet: boolean) => {
      if (quiet) socket.write({ cid: "ping", ping: {} });
      server.keepFresh(signal);
    };
    const dead = () => socket.close(new DoukiError("disconnected", "matchmaking: the link was lost"));
    const silence = new Silence(defaultSilenceMs, check, dead);
    try {
      return await socket.until(signal, () => wait.on(socket, silence));
    } finally {
      silence.stop();
      socket.close();
    }
  };
  return server.onSocket(signal, use, wait.judge);
}

/** One user's stay in the queue. */
class Wait {
  readonly #ticket: Ticket;
  readonly #queue: string;
  readonly #leading?: { size: number; invite(code: string): void };
  #partyId = "";
  /** The party's sessions, once this user is in it. */
  #members?: Set<string | undefined>;

  constructor(ticket: Ticket) {
    const { preset, version, minPlayers, maxPlayers, multiple = 1, party } = ticket;
    this.#ticket = ticket;
    this.#queue = version ? `${preset}@${version}` : preset;
    if (party && "code" in party) {
      const [id = "", ...queue] = party.code.trim().split("/");
      if (queue.join("/") !== this.#queue) {
        throw new RangeError(
          `the party is for "${queue.join("/")}", and this game asks for "${this.#queue}"`,
        );
      }
      this.#partyId = id;
    } else if (party && party.size > 1) this.#leading = party;
    // Nakama would close the socket without a word.
    if (
      ![minPlayers, maxPlayers, multiple, this.#leading?.size ?? 1].every((count) => count === (count | 0))
    ) {
      throw new RangeError(`matchmaking for ${minPlayers} to ${maxPlayers} players: give whole numbers`);
    }
  }

  readonly judge: Judge = (error) => {
    if (this.#members) return verdict.final; // A party lives on one node, and ends with its sockets.
    return this.#partyId && hasCode(error, "nakama") ? verdict.notNow : bySocket(error);
  };

  async on(socket: Socket, silence: Silence): Promise<string> {
    if (this.#partyId) socket.write({ cid: "1", party_join: { party_id: this.#partyId } });
    else if (!this.#leading) socket.write({ cid: "1", matchmaker_add: this.#request() });
    else socket.write({ cid: "1", party_create: { open: true, hidden: true, max_size: this.#leading.size } });
    for (;;) {
      const envelope = await socket.read();
      silence.heard();
      const id = this.#take(envelope, socket);
      if (id) return id;
    }
  }

  #request(): object {
    const { minPlayers, maxPlayers, multiple, query = "", properties = {} } = this.#ticket;
    const ofType = (type: string) =>
      Object.fromEntries(Object.entries(properties).filter(([, value]) => typeof value === type));
    return {
      min_count: minPlayers,
      max_count: maxPlayers,
      ...(multiple && { count_multiple: multiple }),
      query: `+properties.douki:${this.#queue.replace(querySyntax, "\\$&")} ${query}`.trim(),
      string_properties: { ...ofType("string"), douki: this.#queue },
      numeric_properties: ofType("number"),
    };
  }

  #take(envelope: Envelope, socket: Socket): string | undefined {
    const { error, matchmaker_matched: matched, party, party_presence_event: change } = envelope;
    const eviction = evictionOf(envelope);
    if (eviction) throw refused(eviction);
    if (error) throw new DoukiError("nakama", `matchmaking: ${error.message}`);
    if (matched && !matched.match_id) {
      throw new DoukiError(
        "nakama",
        "the server made no Douki match, and its log says why: " +
          "check the preset's name, the numbers of players, and that DOUKI_HOOKS has matchmaker",
      );
    }
    if (!this.#leading && (envelope.party_leader || envelope.party_close)) {
      throw new DoukiError("nakama", "matchmaking: the party's leader has left");
    }
    // Nakama tells a leader twice.
    if (party && !this.#partyId) {
      this.#partyId = party.party_id ?? "";
      this.#leading?.invite(`${this.#partyId}/${this.#queue}`);
    }
    if (party) this.#partyChanged([party.self ?? {}], [], socket);
    if (change) this.#partyChanged(change.joins ?? [], change.leaves ?? [], socket);
    return matched?.match_id;
  }

  /** The leader queues each time that the party becomes whole. Nakama drops its ticket when anyone leaves. */
  #partyChanged(joins: Presence[], leaves: Presence[], socket: Socket): void {
    this.#members ??= new Set();
    for (const { session_id: id } of leaves) this.#members.delete(id);
    const before = this.#members.size;
    for (const { session_id: id } of joins) this.#members.add(id);
    if (this.#leading && this.#members.size > before && this.#members.size >= this.#leading.size) {
      socket.write({ cid: "2", party_matchmaker_add: { party_id: this.#partyId, ...this.#request() } });
    }
  }
}
