import { Client as Nakama, Session } from "@heroiclabs/nakama-js";
import { Client, type ClientOptions } from "../../src/index.js";

/** Signs in without the SDK's call, whose timer would hide one of ours. */
export async function newUser(options?: ClientOptions): Promise<Client> {
  const nakama = new Nakama("defaultkey", "127.0.0.1", process.argv[2]);
  const response = await fetch(`http://${nakama.host}:${nakama.port}/v2/account/authenticate/device`, {
    method: "POST",
    headers: { Authorization: `Basic ${btoa("defaultkey:")}` },
    body: JSON.stringify({ id: crypto.randomUUID() }),
  });
  const { token, refresh_token } = await response.json();
  const session = Session.restore(token, refresh_token);
  session.expires_at = 0; // So that every scenario also renews a token.
  return new Client(nakama, session, options);
}
