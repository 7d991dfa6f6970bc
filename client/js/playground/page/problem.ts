import { HTTPError } from "douki";
import { reveal, show } from "./dom.js";

const isWrongKey = (error: unknown) => error instanceof HTTPError && /server key/i.test(error.message);

/** What went wrong, and where possible what to do about it. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (isWrongKey(error)) return "This server has a key of its own. Enter its socket.server_key.";
  if (message.includes("DOUKI_CLIENT_CONFIG")) {
    return `The playground adjusts each preset, which this server does not let a client do. It said: ${message}`;
  }
  if (error instanceof HTTPError) return `The server refused: ${message}`;
  if (error instanceof TypeError && /fetch|load failed/i.test(message)) return "The server does not answer.";
  return `The playground cannot go on: ${message}`;
}

export function showProblem(error: unknown): void {
  show("problem-text", explain(error));
  reveal("key-field", isWrongKey(error));
  reveal("problem", true);
}
