import { Client as Nakama } from "@heroiclabs/nakama-js";
import { Client, type ClientOptions, fixed, HTTPError } from "douki";
import { tabId } from "./tab.js";

const maxNameLength = 24;

/** Signs a guest in to the server that this page came from. The same tab and name give the same user. */
export async function signIn(serverKey: string, name: string, options?: ClientOptions): Promise<Client> {
  const secure = location.protocol === "https:";
  const nakama = new Nakama(serverKey, location.hostname, location.port || (secure ? "443" : "80"), secure);
  // Nakama's usernames are unique, so each gets a suffix, which displayName takes off.
  const username = `${[...name].slice(0, maxNameLength).join("")}#${tabId.slice(0, 6)}`;
  const deviceId = `${tabId}-${new fixed.Checksum().bytes(new TextEncoder().encode(username)).sum()}`;
  try {
    return new Client(nakama, await nakama.authenticateDevice(deviceId, true, username), options);
  } catch (error) {
    if (!(error instanceof Response)) throw error;
    // The SDK throws the bare response.
    const { code = 0, message = error.statusText } = await error.json().catch(() => ({}));
    throw new HTTPError(error.status, code, message);
  }
}

export function displayName(username: string): string {
  return username.replace(/#[0-9a-f]+$/, "");
}
