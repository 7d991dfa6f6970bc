import type { AnyType, Init, ValueOf } from "../declared/index.js";

type Codec = AnyType & { decode(data: Uint8Array): object };

/** What generated code knows of a game.proto. */
export interface Game {
  readonly kinds: Readonly<Record<string, Codec>>;
  /** The name of kind 0. */
  readonly player: string;
  readonly match?: Codec;
  readonly events: Readonly<Record<string, Codec>>;
  readonly commands: Readonly<
    Record<string, { readonly name: string; readonly request: Codec; readonly reply: Codec }>
  >;
}

/** The name of one of a game's kinds of entity. */
export type Kind<G extends Game> = (keyof G["kinds"] & string) | G["player"];

export type StateOf<G extends Game, K> = K extends keyof G["kinds"] ? ValueOf<G["kinds"][K]> : object;
export type MatchState<G extends Game> = G extends { match: infer Type } ? ValueOf<Type> : object;
export type EventName<G extends Game> = keyof G["events"] & string;
export type EventOf<G extends Game, E extends EventName<G>> = ValueOf<G["events"][E]>;
export type CommandName<G extends Game> = keyof G["commands"] & string;
export type RequestOf<G extends Game, C extends CommandName<G>> = ValueOf<G["commands"][C]["request"]>;
export type ReplyOf<G extends Game, C extends CommandName<G>> = ValueOf<G["commands"][C]["reply"]>;

/** An event of game.proto by its name, or plain bytes. */
export type Emitted<G extends Game> =
  { [E in EventName<G>]: [name: E, event: Init<EventOf<G, E>>] }[EventName<G>] | [data: Uint8Array];

/** A position. The rules' are rounded to whole units. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** Turns a player away, or refuses their command. They are shown its text. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}
