import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client, type ClientOptions, fixed } from "douki";

const maxNameLength = 24;

/** Signs a guest in to the server that this page came from. The same name and owner, in hex digits, give the same user. */
export async function signIn(
  serverKey: string,
  name: string,
  owner: string,
  options?: ClientOptions,
): Promise<Client> {
  const secure = location.protocol === "https:";
  const nakama = new Nakama(serverKey, location.hostname, location.port || (secure ? "443" : "80"), secure);
  const username = usernameOf(name, owner);
  const deviceId = `${owner}-${new fixed.Checksum().bytes(new TextEncoder().encode(username)).sum()}`;
  return new Client(nakama, await authenticateDevice(nakama, deviceId, username), options);
}

/** Nakama's usernames are unique, so each gets a suffix, which displayName takes off. */
export function usernameOf(name: string, owner: string): string {
  return `${[...name].slice(0, maxNameLength).join("")}#${owner.slice(0, 10)}`;
}

export function displayName(username: string): string {
  return username.replace(/#[0-9a-f]+$/, "");
}
