import { create } from "@bufbuild/protobuf";
import { type Draw, verify } from "../rng/drawn.js";
import * as wire from "../wire/douki_pb.js";
import type { Encoding } from "../wire/encoding.js";
import { fromServer, type Packet, type ServerMessage, unpack } from "../wire/messages.js";
import { unpackInputs } from "../wire/packed-inputs.js";
import { Departure, DoukiError, failure, refused, Shutdown } from "./errors.js";
import type { Event, EventOf } from "./event.js";
import { Roster } from "./roster.js";
import { Assembly } from "./snapshot.js";
import { View } from "./view.js";

/** Marks the client's own pings, whose answers the game does not see. */
export const keepAliveId = 0xffffffff;
/** Bounds the draws kept for End; later ones go unchecked. */
const maxVerifiedDraws = 1 << 20;
/** Bounds what waits for a kill-cam's last part. */
const maxKillCamFrames = 1 << 16;
/** The refusals that come with removal from the match. */
export const removals = ["lagging", "stalled", "replaced", "removed", "try_again"];

interface Sink {
  emit(event: Event): void;
  /** Asks for the next batch of turns. */
  ack(): void;
}

/** Turns the messages of any number of connections into one unbroken run of events. It does no I/O. */
export class Stream {
  readonly view = new View();
  /** Whether End has come. */
  over = false;

  #welcome: wire.Welcome | undefined;
  /** It stands until the next zone's. */
  #formerWelcome: wire.Welcome | undefined;
  #start: wire.Start | undefined;
  #snapshot = new Assembly();
  /** The frames of its parts so far. */
  #killCam: wire.Frame[] = [];
  readonly #roster = new Roster();
  readonly #draws: Draw[] = [];

  constructor(
    private readonly encoding: Encoding,
    public nextTurn: number,
    private readonly sink: Sink,
  ) {}

  get welcome(): wire.Welcome {
    return this.#welcome ?? this.#formerWelcome ?? create(wire.WelcomeSchema);
  }

  get started(): boolean {
    return this.#start !== undefined;
  }

  /** Begins a connection, on which the server describes the world and the roster afresh. */
  welcomed(welcome: wire.Welcome): void {
    if (this.#welcome?.slot !== welcome.slot || this.#welcome.entity !== welcome.entity) {
      this.sink.emit({ type: "welcome", ...welcome });
    }
    this.#welcome = welcome;
    this.#snapshot = new Assembly();
    this.#killCam = [];
    this.view.restart(welcome.entity);
    this.#roster.restart();
  }

  /** Empties the view and the roster, whose ids mean something else in the next zone, and starts afresh. */
  depart(to: wire.Travel): void {
    if (!this.#welcome) return;
    const world = this.view.clear();
    if (world.left.length > 0) this.sink.emit({ type: "world", ...world });
    this.#roster.restart();
    this.accept({ type: "roster", ...create(wire.RosterSchema) });
    [this.#formerWelcome, this.#welcome, this.#start] = [this.#welcome, undefined, undefined];
    [this.nextTurn, this.#draws.length] = [1, 0];
    this.sink.emit({ type: "travel", ...to });
  }

  /** Takes one message. It throws a DoukiError when the connection has nothing more to give. */
  receive(packet: Packet): void {
    if (packet.op === fromServer.welcome.op) return; // It is the connection's.
    let message: ServerMessage | undefined;
    try {
      message = unpack(this.encoding, packet);
    } catch (error) {
      const fault = this.#fault(`op code ${packet.op}`, error);
      if (packet.op === fromServer.world.op) throw fault;
    }
    if (message) this.accept(message);
  }

  accept(message: ServerMessage): void {
    switch (message.type) {
      case "welcome":
        break;
      case "start":
        if (!this.#start) this.sink.emit(message);
        this.#start ??= message;
        break;
      case "turns":
        this.#turns(message);
        break;
      case "snapshot":
        this.#snapshotPart(message);
        break;
      case "snapshotWanted":
        this.sink.emit(message.desync ? { type: "stateWanted", turn: message.turn } : message);
        break;
      case "world":
        this.#world(message);
        break;
      case "correction":
        this.view.epoch = message.epoch ?? 0;
        this.sink.emit(message);
        break;
      case "killCam":
        if (this.#killCam.length < maxKillCamFrames) this.#killCam = this.#killCam.concat(message.frames);
        if (!message.more) this.sink.emit({ ...message, frames: this.#killCam.splice(0) });
        break;
      case "roster": {
        const news = this.#roster.apply(message);
        if (news) this.sink.emit({ type: "roster", ...news });
        break;
      }
      case "drawn":
        this.#keepDraw(message);
        this.sink.emit(message);
        break;
      case "probe": // The line has answered it.
        break;
      case "refusal":
        this.sink.emit(message);
        if (removals.includes(message.code)) throw refused(message);
        break;
      case "travel":
        throw new Departure(message);
      case "end":
        this.#end(message);
        break;
      default:
        this.sink.emit(message);
    }
  }

  #fault(what: string, cause: unknown): DoukiError {
    const error = failure("malformed", `malformed message from the server: ${what}`, cause);
    this.sink.emit({ type: "fault", error });
    return error;
  }

  #turns({ turns, behind }: wire.Turns): void {
    for (const turn of turns) {
      if (turn.turn < this.nextTurn) continue;
      if (turn.turn > this.nextTurn) {
        throw new DoukiError("malformed", `turn ${turn.turn} came where turn ${this.nextTurn} was due`);
      }
      try {
        unpackInputs(turn);
      } catch (cause) {
        throw this.#fault(`the inputs of turn ${turn.turn}`, cause);
      }
      this.nextTurn++;
      for (const drawn of turn.draws) this.#keepDraw(drawn);
      this.sink.emit({ type: "turn", ...turn });
    }
    if (behind > 0) this.sink.ack();
  }

  #keepDraw({ index, bound, value }: Draw): void {
    if (this.#draws.length < maxVerifiedDraws) this.#draws.push({ index, bound, value });
  }

  #snapshotPart(part: wire.Snapshot): void {
    try {
      const snapshot = this.#snapshot.add(part);
      if (!snapshot) return;
      this.nextTurn = snapshot.turn + 1;
      this.sink.emit({ type: "snapshot", ...snapshot });
    } catch (error) {
      this.#fault(`snapshot of turn ${part.turn}`, error);
    }
  }

  #world(part: wire.World): void {
    let update: wire.World | undefined;
    const first = this.view.stale;
    try {
      update = this.view.apply(part);
    } catch (error) {
      // Every later update builds on this one, so only a new connection can mend the view.
      throw this.#fault(`World of tick ${part.tick}`, error);
    }
    if (!update) return;
    const notices = unbatch(update);
    if (first || hasNews(update) || notices.length === 0) this.sink.emit({ ...update, type: "world" });
    for (const notice of notices) this.sink.emit(notice);
  }

  #end(end: EventOf<"end">): void {
    if (end.reason === "shutdown" && end.secret.length === 0) throw new Shutdown();
    this.over = true;
    this.sink.emit(end);
    if (!this.#start || this.#draws.length + end.secret.length === 0) return;
    try {
      verify(this.#start.commitment, end.secret, this.#draws);
    } catch (error) {
      throw failure("unfair_draw", "the server's draws do not match its commitment", error);
    }
  }
}

/** Takes the events and verdicts out of a World, in their order. */
function unbatch(update: wire.World): Event[] {
  const notices: Event[] = update.events.splice(0).map((event) => ({ type: "event", ...event }));
  const places = update.verdictPlaces.splice(0);
  let place = 0;
  for (const [i, verdict] of update.verdicts.splice(0).entries()) {
    place = Math.max(place, places[i] ?? 0);
    notices.splice(place + i, 0, { type: "verdict", ...verdict });
  }
  return notices;
}

function hasNews(update: wire.World): boolean {
  const { entered, moved, left, changed, privateState, speed, following, radius, dashTicks } = update;
  return (
    entered.length + moved.length + left.length + changed.length > 0 ||
    update.opened.length + update.closed.length > 0 ||
    (privateState ?? update.matchState ?? speed ?? following ?? radius ?? dashTicks) !== undefined
  );
}
