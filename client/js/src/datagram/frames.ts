// The bytes of datagrams and tunnel messages. docs/udp.md specifies them.
import type { Chunk } from "./bytes.js";

const kindPing = 0;
const kindChunk = 1;
const flagLossy = 0x80;
const flagClosed = 1;
const datagramHeaderBytes = 13;
const tunnelHeaderBytes = 5;
const offsetBytes = 4;

export interface Datagram {
  readonly number: number;
  /** The sender is losing the receiver's datagrams. */
  readonly lossy: boolean;
  /** The highest number that the sender has received. */
  readonly echo: number;
  readonly ack: number;
  readonly chunk?: Chunk;
}

export interface TunnelMessage {
  readonly closed: boolean;
  readonly ack: number;
  readonly chunk: Chunk;
}

export function encodeDatagram({ number, lossy, echo, ack, chunk }: Datagram): Uint8Array {
  const bytes = withChunk(datagramHeaderBytes, chunk);
  const view = viewOf(bytes);
  view.setUint32(0, number);
  view.setUint8(4, (chunk ? kindChunk : kindPing) | (lossy ? flagLossy : 0));
  view.setUint32(5, echo);
  view.setUint32(9, ack);
  return bytes;
}

export function parseDatagram(bytes: Uint8Array): Datagram | undefined {
  if (bytes.length < datagramHeaderBytes) return undefined;
  const view = viewOf(bytes);
  const first = view.getUint8(4);
  const kind = first & ~flagLossy;
  const chunk = chunkAfter(datagramHeaderBytes, bytes);
  if (chunk ? kind !== kindChunk : kind !== kindPing || bytes.length > datagramHeaderBytes) return undefined;
  const lossy = first !== kind;
  return { number: view.getUint32(0), lossy, echo: view.getUint32(5), ack: view.getUint32(9), chunk };
}

export function encodeTunnelMessage({ closed, ack, chunk }: TunnelMessage): Uint8Array {
  const bytes = withChunk(tunnelHeaderBytes, chunk);
  bytes[0] = closed ? flagClosed : 0;
  viewOf(bytes).setUint32(1, ack);
  return bytes;
}

export function parseTunnelMessage(bytes: Uint8Array): TunnelMessage | undefined {
  const chunk = chunkAfter(tunnelHeaderBytes, bytes);
  const closed = bytes[0] === flagClosed;
  if (!chunk || (!closed && bytes[0] !== 0)) return undefined;
  return { closed, ack: viewOf(bytes).getUint32(1), chunk };
}

/** Whether a tunnel message is more than an acknowledgement. */
export const hasStreamBytes = (message: Uint8Array): boolean =>
  message.length > tunnelHeaderBytes + offsetBytes;

function withChunk(headerBytes: number, chunk: Chunk | undefined): Uint8Array {
  if (!chunk) return new Uint8Array(headerBytes);
  const bytes = new Uint8Array(headerBytes + offsetBytes + chunk.data.length);
  viewOf(bytes).setUint32(headerBytes, chunk.at);
  bytes.set(chunk.data, headerBytes + offsetBytes);
  return bytes;
}

function chunkAfter(headerBytes: number, bytes: Uint8Array): Chunk | undefined {
  if (bytes.length < headerBytes + offsetBytes) return undefined;
  return { at: viewOf(bytes).getUint32(headerBytes), data: bytes.subarray(headerBytes + offsetBytes) };
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
