import { DoukiError, hasCode } from "./errors.js";
import type { Server } from "./server.js";
import type { Socket } from "./socket.js";

const querySyntax = /[-+=&|><!(){}[\]^"~*?:\\/ ]/g;

/** Gives the id of the match that the matchmaker made. */
export function matchmake(
  server: Server,
  preset: string,
  min: number,
  max: number,
  signal?: AbortSignal,
): Promise<string> {
  // Nakama would close the socket without a word.
  if (![min, max].every((count) => count === (count | 0))) {
    throw new RangeError(`matchmaking for ${min} to ${max} players: give whole numbers`);
  }
  const request = {
    min_count: min,
    max_count: max,
    query: `+properties.douki:${preset.replace(querySyntax, "\\$&")}`,
    string_properties: { douki: preset },
  };
  const wait = async (socket: Socket) => {
    socket.write({ cid: "1", matchmaker_add: request });
    const id = await socket.until(signal, () => matched(socket));
    socket.close();
    return id;
  };
  return server.onSocket(signal, wait, (error) => hasCode(error, "disconnected"));
}

async function matched(socket: Socket): Promise<string> {
  for (;;) {
    const { error, matchmaker_matched: found } = await socket.read();
    if (error) throw new DoukiError("nakama", `matchmaking: ${error.message}`);
    if (found?.match_id) return found.match_id;
    if (found) {
      throw new DoukiError(
        "nakama",
        "the server made no Douki match: check the preset's name, and that DOUKI_HOOKS has matchmaker",
      );
    }
  }
}
