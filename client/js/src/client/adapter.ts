import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import type { WebSocketAdapter } from "@heroiclabs/nakama-js";
import type { Envelope } from "./socket.js";

type Handler = ((event: never) => void) | null;

/** How long a closed socket waits for the server's goodbye. The "ws" package would keep Node alive for 30 s. */
const goodbyeMs = 1000;

/**
 * The default adapter. It speaks as the SDK's WebSocketAdapterText does, which however throws where
 * nobody can catch it when a frame is not JSON. This one hands on an error envelope.
 */
export class TextAdapter implements WebSocketAdapter {
  onOpen: WebSocketAdapter["onOpen"] = null;
  onClose: WebSocketAdapter["onClose"] = null;
  onError: WebSocketAdapter["onError"] = null;
  onMessage: WebSocketAdapter["onMessage"] = null;
  #socket: (WebSocket & { terminate?(): void }) | undefined;

  connect(scheme: string, host: string, port: string, createStatus: boolean, token: string): void {
    if (typeof WebSocket === "undefined") {
      throw new TypeError(
        'there is no WebSocket: in Node 20, set globalThis.WebSocket to that of the "ws" package',
      );
    }
    const socket = new WebSocket(
      `${scheme}${host}:${port}/ws?status=${createStatus}&token=${encodeURIComponent(token)}`,
    );
    const forward = (handler: () => Handler) => (event: unknown) => handler()?.call(socket, event as never);
    socket.onopen = forward(() => this.onOpen);
    socket.onclose = forward(() => this.onClose);
    socket.onerror = forward(() => this.onError);
    socket.onmessage = ({ data }) => this.onMessage?.(parse(data));
    this.#socket = socket;
  }

  isOpen(): boolean {
    return this.#socket !== undefined && this.#socket.readyState === this.#socket.OPEN;
  }

  send(envelope: object): void {
    this.#socket?.send(
      JSON.stringify(envelope, (_, value) => (value instanceof Uint8Array ? base64Encode(value) : value)),
    );
  }

  close(): void {
    const socket = this.#socket;
    this.#socket = undefined;
    socket?.close();
    if (!socket?.terminate || socket.readyState === socket.CLOSED) return;
    // To cut it at once, with bytes unread, would reset the connection and could cost the server a last message such as Quit.
    const timer = setTimeout(() => socket.terminate?.(), goodbyeMs);
    socket.addEventListener("close", () => clearTimeout(timer));
  }
}

function parse(frame: string): Envelope {
  try {
    const envelope = JSON.parse(frame);
    if (envelope.match_data?.data) envelope.match_data.data = base64Decode(envelope.match_data.data);
    return envelope;
  } catch (error) {
    return { error: { message: `a frame cannot be read: ${error}` } };
  }
}
