import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { TextAdapter } from "../../src/client/adapter.js";
import { authenticateDevice, Client } from "../../src/index.js";

/** Notes whether Nakama sent any notification. */
class Witness extends TextAdapter {
  notified = false;

  override send(envelope: object): void {
    const { onMessage } = this; // The client has set it by now.
    this.onMessage = (message) => {
      this.notified ||= "notifications" in message;
      onMessage?.(message);
    };
    super.send(envelope);
  }
}

/** For a server with single_socket, whose tokens last 2 s and refresh tokens 8 s. */
export async function sessions(): Promise<void> {
  const nakama = new Nakama("defaultkey", "127.0.0.1", process.argv[2]);
  const signIn = () => authenticateDevice(nakama, crypto.randomUUID());

  // Nakama can cut a socket that it is writing to, with no notice. No client can tell that from a lost network, so it is tried again.
  const twoDevices = async () => {
    for (let tries = 0; tries < 5; tries++) {
      const [session, adapter] = [await signIn(), new Witness()];
      const adapters = [adapter];
      const user = new Client(nakama, session, { adapter: () => adapters.pop() ?? new TextAdapter() });
      const ref = await user.create({ preset: "mmo" });
      const first = await user.join(ref);
      const second = user.join(ref);
      const [{ state, error }] = await Promise.all([first.waitFor("status"), second.catch(() => {})]);
      first.close();
      if (adapter.notified) {
        assert.deepEqual([state, error?.code], ["closed", "replaced"]);
        return (await second).close();
      }
      (await second.catch(() => undefined))?.close();
    }
    assert.fail("every socket was cut with no notice");
  };

  const isAccepted = async ({ token }: { token: string }) => {
    const headers = { Authorization: `Bearer ${token}` };
    return (await fetch(`http://${nakama.host}:${nakama.port}/v2/account`, { headers })).status !== 401;
  };

  const slowClock = async () => {
    const [a, b, c] = await Promise.all([signIn(), signIn(), signIn()]);
    const ref = await new Client(nakama, await signIn()).create({ preset: "mmo" });
    for (const session of [a, b, c]) while (await isAccepted(session)) await setTimeout(100);
    for (const session of [a, b, c]) session.expires_at = Date.now() / 1000 + 3600;
    const ticket = { preset: "moba", minPlayers: 2, maxPlayers: 2 };
    const [match] = await Promise.all([
      new Client(nakama, a).join(ref),
      new Client(nakama, b).queue(ticket),
      new Client(nakama, c).queue(ticket),
    ]);
    match.close();
  };

  const longMatch = async () => {
    const user = new Client(nakama, await signIn());
    const match = await user.join(await user.create({ world: null }));
    while ((await match.waitFor("turn")).turn < 95);
    match.drop();
    for (const state of ["reconnecting", "connected"])
      assert.equal((await match.waitFor("status")).state, state);
    match.close();
  };
  await Promise.all([twoDevices(), slowClock(), longMatch()]);
}
