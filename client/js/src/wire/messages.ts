import { create, type DescMessage, type Message, type MessageShape } from "@bufbuild/protobuf";
import * as wire from "./douki_pb.js";
import { decode, type Encoding, encode } from "./encoding.js";

/** What a client sends, by name. */
export const fromClient = {
  input: { op: 1, schema: wire.InputSchema },
  ready: { op: 2, schema: wire.ReadySchema },
  checksum: { op: 3, schema: wire.ChecksumSchema },
  snapshot: { op: 4, schema: wire.SnapshotSchema },
  result: { op: 5, schema: wire.ResultSchema },
  draw: { op: 6, schema: wire.DrawSchema },
  ack: { op: 7, schema: wire.AckSchema },
  resync: { op: 8, schema: wire.ResyncSchema },
  pick: { op: 9, schema: wire.PickSchema },
  move: { op: 10, schema: wire.MoveSchema },
  steer: { op: 11, schema: wire.SteerSchema },
  event: { op: 12, schema: wire.ClientEventSchema },
  hit: { op: 13, schema: wire.HitSchema },
  setState: { op: 14, schema: wire.SetStateSchema },
  follow: { op: 15, schema: wire.FollowSchema },
  command: { op: 17, schema: wire.CommandSchema },
  quit: { op: 16, schema: wire.QuitSchema },
  pause: { op: 18, schema: wire.PauseSchema },
  ping: { op: 20, schema: wire.PingSchema },
  probe: { op: 22, schema: wire.ProbeSchema },
} as const;

/** What the server sends, by name. */
export const fromServer = {
  welcome: { op: 101, schema: wire.WelcomeSchema },
  start: { op: 102, schema: wire.StartSchema },
  turns: { op: 103, schema: wire.TurnsSchema },
  desync: { op: 104, schema: wire.DesyncSchema },
  snapshot: { op: 105, schema: wire.SnapshotSchema },
  drawn: { op: 106, schema: wire.DrawnSchema },
  end: { op: 107, schema: wire.EndSchema },
  roster: { op: 108, schema: wire.RosterSchema },
  snapshotWanted: { op: 109, schema: wire.SnapshotWantedSchema },
  world: { op: 110, schema: wire.WorldSchema },
  correction: { op: 111, schema: wire.CorrectionSchema },
  event: { op: 112, schema: wire.EventSchema },
  verdict: { op: 113, schema: wire.VerdictSchema },
  lobby: { op: 114, schema: wire.LobbySchema },
  reply: { op: 115, schema: wire.ReplySchema },
  travel: { op: 116, schema: wire.TravelSchema },
  killCam: { op: 118, schema: wire.KillCamSchema },
  pong: { op: 120, schema: wire.PongSchema },
  probe: { op: 123, schema: wire.ProbeSchema },
  refusal: { op: 199, schema: wire.RefusalSchema },
} as const;

type FromClient = typeof fromClient;
type FromServer = typeof fromServer;
type Fields<D extends DescMessage> = Partial<Omit<MessageShape<D>, keyof Message>>;

/** A message for the server: its `type` and its fields, such as `{ type: "move", x: 3, y: 4 }`. */
export type ClientMessage = {
  [T in keyof FromClient]: { type: T } & Fields<FromClient[T]["schema"]>;
}[keyof FromClient];

export type ServerMessage = {
  [T in keyof FromServer]: { type: T } & MessageShape<FromServer[T]["schema"]>;
}[keyof FromServer];

/** One match-data message. */
export interface Packet {
  readonly op: number;
  readonly data: Uint8Array;
}

const serverOps = new Map<number, { type: string; schema: DescMessage }>(
  Object.entries(fromServer).map(([type, { op, schema }]) => [op, { type, schema }]),
);

export function pack(encoding: Encoding, { type, ...fields }: ClientMessage): Packet {
  if (!Object.hasOwn(fromClient, type)) {
    throw new TypeError(
      `"${type}" is not a message that a client sends; use one of ${Object.keys(fromClient).join(", ")}`,
    );
  }
  const { op, schema }: { op: number; schema: DescMessage } = fromClient[type];
  return { op, data: encode(encoding, schema, create(schema, fields)) };
}

/** Gives undefined for an unknown op code, and throws on a malformed payload. */
export function unpack(encoding: Encoding, { op, data }: Packet): ServerMessage | undefined {
  const known = serverOps.get(op);
  return known && ({ type: known.type, ...decode(encoding, known.schema, data) } as ServerMessage);
}
