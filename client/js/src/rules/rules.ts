import type { Init } from "../declared/index.js";
import type { NewReferee } from "../referee/judging.js";
import type { AnyEntity, Player } from "./entity.js";
import type { CommandName, Game, Kind, MatchState, Point, ReplyOf, RequestOf, StateOf } from "./game.js";
import type { MapObject } from "./level.js";
import type { Match } from "./match.js";
import type { Nakama } from "./nakama.js";

/**
 * A game's hooks, all optional. Those that are given a match are synchronous, and keep all that matters in its declared state.
 * One that throws has changed nothing.
 */
export interface Rules<G extends Game> {
  /** Comes first, and not again after a resume or a reload. */
  start?(m: Match<G>): void;
  /** Comes before entities move and views are sent. */
  tick?(m: Match<G>): void;
  joined?(m: Match<G>, player: Player<G>): void;
  /** Comes just before the player's entity goes. They may be back. */
  left?(m: Match<G>, player: Player<G>): void;
  /** One for each rpc of game.proto. */
  commands?: { [C in CommandName<G>]: Command<G, RequestOf<G, C>, ReplyOf<G, C>> };
  /** Takes commands in plain bytes. */
  command?: (m: Match<G>, player: Player<G>, data: Uint8Array) => Uint8Array | undefined;
  /** Those that `m.after` may name. */
  timers?: Record<string, (m: Match<G>, data: never) => void>;

  /** The walker has come to its goal, or has caught up with its target. */
  arrived?(m: Match<G>, walker: AnyEntity<G>): void;
  unreachable?(m: Match<G>, walker: AnyEntity<G>): void;
  enteredArea?(m: Match<G>, entity: AnyEntity<G>, area: MapObject): void;
  leftArea?(m: Match<G>, entity: AnyEntity<G>, area: MapObject): void;
  /** Two bodies have begun to touch. A player comes first, and otherwise the lower id. */
  touched?(m: Match<G>, a: AnyEntity<G>, b: AnyEntity<G>): void;
  /** A player has begun or ceased to see an entity. Either may have gone by now. */
  sight?(m: Match<G>, viewer: Player<G>, other: AnyEntity<G>, sees: boolean): void;

  /** Hears of every claim of a hit, misses too. */
  allowFire?(m: Match<G>, shot: Shot<G, AnyEntity<G> | undefined>): boolean;
  /** Has the last word on a claim that passed the match's hit rule, so it can also deal the damage. */
  allowShot?(m: Match<G>, shot: Shot<G>): boolean;
  hit?(m: Match<G>, attacker: AnyEntity<G>, victim: AnyEntity<G>): void;
  allowEvent?(m: Match<G>, sender: Player<G>, data: Uint8Array): boolean;
  /** Is given the fields that a player writes of their own state. */
  allowState?(m: Match<G>, owner: Player<G>, state: StateOf<G, G["player"]>): boolean;

  /** Decides who comes in, and where. It has 8 s. Throw a `Refusal` to turn the player away. */
  admit?(arrival: Arrival<G>, nakama: Nakama): Admission | undefined | Promise<Admission | undefined>;
  /** Those that `m.work` may name. */
  work?: Record<string, Work<G>>;
  /** Takes a message from server code. */
  posted?: (m: Match<G>, data: Uint8Array) => Uint8Array | undefined;
  /** Hears that the match has stopped on its server. What it changes is not kept. */
  stopped?(m: Match<G>, stop: Stop): void;
  /** The end call. It is made again until it returns, so it must be safe to repeat. */
  ended?(ending: Ending, nakama: Nakama): void | Promise<void>;
  /** Gives today's state for one that was stored in a lower `(douki.version)`, or as plain bytes. */
  migrate?(old: Stored<G>): Init<StateOf<G, Kind<G>> | MatchState<G>>;

  /** Gets a character's mail, or with no player the zone's. After an error it comes again, as the next two do. */
  mailed?(m: Match<G>, to: Player<G> | undefined, data: Uint8Array): void;
  /** Answers `m.charge`. Unless it has a refusal, the money has gone. */
  charged?(m: Match<G>, player: Player<G>, charge: Payment): void;
  /** Hears of an `m.pay` that Nakama has refused. */
  refused?(m: Match<G>, player: Player<G> | undefined, payment: Payment): void;
  /** Follows `joined` for a player whose journey has failed. */
  returned?(m: Match<G>, player: Player<G>, from: Destination & { cause: string; message: string }): void;
  /** The zone has slept for its `expire_sec`, and is about to be deleted. */
  expired?(m: Match<G>): void;

  /** Judges the lockstep matches of the presets that name a referee. */
  referee?: NewReferee;
}

type Command<G extends Game, Request, Reply> = (
  m: Match<G>,
  player: Player<G>,
  request: Request,
  // biome-ignore lint/suspicious/noConfusingVoidType: a command whose reply is empty need not return one.
) => Init<Reply> | void;

/** A claim of a hit. */
export interface Shot<G extends Game, Victim = AnyEntity<G>> {
  readonly attacker: AnyEntity<G>;
  readonly victim: Victim;
  /** Why the match's own checks refuse it, or "". */
  readonly miss: string;
  /** The tick at which it was judged, and where the two were shown then. */
  readonly tick: number;
  readonly attackerAt: Point3;
  readonly victimAt: Point3;
  /** The first wall or body in the line of fire, as they stood at that tick. */
  readonly impact: Impact<G> | undefined;
  /** These two are the sender's word. */
  readonly aim: Point3;
  readonly data: Uint8Array;
}

export interface Point3 extends Point {
  readonly z: number;
}

/** Where a ray first meets something. It has no entity if that is a wall. */
export interface Impact<G extends Game> extends Point {
  readonly entity: AnyEntity<G> | undefined;
}

/** A user who asks to play. */
export interface Arrival<G extends Game> {
  readonly slot: number;
  readonly userId: string;
  readonly username: string;
  readonly key: string;
  readonly zone: string;
  readonly tags: Readonly<Record<string, string>>;
  /** It is undefined if they have none. An old one has been through `migrate`. */
  readonly character: StateOf<G, G["player"]> | undefined;
  /** That of the journey which brought them. */
  readonly entry: string;
  /** The match was resumed with their seat, and knows where they stood. */
  readonly returning: boolean;
}

export interface Admission {
  readonly at?: Point;
  /** JSON, which the rules find in `player.admitted`. */
  readonly value?: unknown;
}

/** Something slow. Its data and its result are JSON. */
export interface Work<G extends Game> {
  /** Has 30 s, and runs at most once. */
  run(nakama: Nakama, data: never): unknown;
  done?(m: Match<G>, result: never, data: never): void;
  /** Without it, the error is logged. If a worker was lost, the work may have been done all the same. */
  failed?(m: Match<G>, error: Error, data: never): void;
}

export interface Stop {
  /** That of `End`. A zone that goes to sleep has "empty". */
  readonly reason: string;
  /** The match may go on, here or on another node. */
  readonly resumable: boolean;
  /** It would then go on from its last save, without what has happened since. */
  readonly rolledBack: boolean;
}

export interface Stored<G extends Game> {
  /** It is undefined for the match's own state. */
  readonly kind: Kind<G> | undefined;
  readonly plain: boolean;
  readonly version: number;
  readonly data: Uint8Array;
  /** A player's plain private state. */
  readonly private: Uint8Array;
}

export interface Destination {
  readonly preset: string;
  /** Takes the place of the preset's, which gives a party a dungeon of its own. */
  readonly zone?: string;
  /** Reaches the other zone's `admit`. */
  readonly entry?: string;
}

export interface Payment {
  readonly userId: string;
  readonly amounts: Readonly<Record<string, number>>;
  readonly note: string;
  readonly refusal: string | undefined;
}

/** The payload of the end call, with bytes in base64. docs/server-code.md lists the rest of its fields. */
export interface Ending {
  readonly key: string;
  readonly preset: string;
  readonly reason: string;
  readonly result: string;
  readonly places?: readonly number[];
  readonly tags: Readonly<Record<string, string>>;
  readonly players: readonly { slot: number; user_id: string; username: string; team: number }[];
  readonly [field: string]: unknown;
}

/** Rules with their game, as a worker or a test takes them. */
export interface Definition<G extends Game = Game> {
  readonly game: G;
  /** The schema's, in base64. */
  readonly descriptor: string;
  readonly rules: Rules<G>;
}

/** Is for generated code, which exports what it gives as `defineRules`. */
export function definerOf<G extends Game>(game: G, descriptor: string): (rules: Rules<G>) => Definition<G> {
  return (rules) => ({ game, descriptor, rules });
}
