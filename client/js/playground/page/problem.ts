import { DoukiError, HTTPError } from "douki";
import { reveal, show } from "./dom.js";

/** The match ended with no result, for this reason. */
export class Ended extends Error {}

const isWrongKey = (error: unknown) => error instanceof HTTPError && /server key/i.test(error.message);

/** What went wrong, and where possible what to do about it. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const code = error instanceof DoukiError ? error.code : undefined;
  if (isWrongKey(error)) return "This server has a key of its own. Enter its socket.server_key.";
  if (message.includes("DOUKI_CLIENT_CONFIG")) {
    return `The playground adjusts each preset, which this server does not let a client do. It said: ${message}`;
  }
  if (error instanceof Ended) {
    return message === "shutdown"
      ? "The server stopped, and the match with it."
      : `The match ended as ${message}.`;
  }
  if (code === "gone") return "The match is gone. Its server may have restarted.";
  if (code === "disconnected") return "The server does not answer.";
  if (error instanceof HTTPError) return `The server refused: ${message}`;
  return `The playground cannot go on: ${message}`;
}

export function showProblem(error: unknown): void {
  show("problem-text", explain(error));
  reveal("key-field", isWrongKey(error));
  reveal("problem", true);
}
