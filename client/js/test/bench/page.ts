// The players of `make bench-net` in a browser. They play as those of internal/dev/cmd/benchnet/play.go do.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client, type Match } from "../../src/index.js";

export interface Plan {
  host: string;
  port: number;
  config: string;
  matches: number;
  inputs: number;
  turnsPerSecond: number;
  headStartTurns: number;
}

/** In milliseconds. */
export interface Latencies {
  socket: number[];
  webTransport: number[];
}

/** One match, with a player on each path. */
type Table = Record<keyof Latencies, Match>;

const tables: Table[] = [];

const until = (time: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, time - performance.now()));

/** Starts the matches, and resolves once they have had their head start. */
export async function open(plan: Plan): Promise<void> {
  const opening = Array.from({ length: plan.matches }, () => openTable(plan));
  tables.push(...(await Promise.all(opening)));
}

async function openTable(plan: Plan): Promise<Table> {
  const nakama = new Nakama("defaultkey", plan.host, String(plan.port));
  const newUser = async (): Promise<Client> =>
    new Client(nakama, await authenticateDevice(nakama, crypto.randomUUID()));
  const [first, second] = [await newUser(), await newUser()];
  const ref = await first.create(plan.config);
  const options = { reconnectForMs: 0, silenceMs: 60_000, nakamaSocket: true };
  const socket = await first.join(ref, options);
  const webTransport = await second.join(ref, { ...options, webTransport: true });
  for (let turn = 0; turn < plan.headStartTurns; turn++) {
    await Promise.all([socket.waitFor("turn"), webTransport.waitFor("turn")]);
  }
  if (!webTransport.onWebTransport) throw new Error("a player has not moved to WebTransport");
  return { socket, webTransport };
}

export async function exchange(plan: Plan): Promise<Latencies> {
  const latencies: Latencies = { socket: [], webTransport: [] };
  const playing = tables.flatMap((table, i) => [
    send([table.socket, table.webTransport], plan, i / tables.length),
    receive(table.socket, plan.inputs, latencies.socket),
    receive(table.webTransport, plan.inputs, latencies.webTransport),
  ]);
  await Promise.all(playing);
  return latencies;
}

/** Its clock loses one turn in all, so that the inputs meet the server's tick at every phase. */
async function send(players: Match[], plan: Plan, phase: number): Promise<void> {
  const period = (1000 / plan.turnsPerSecond) * (1 + 1 / plan.inputs);
  const began = performance.now();
  for (let turn = 1; turn <= plan.inputs; turn++) {
    await until(began + (turn + phase) * period);
    for (const player of players.reverse()) {
      const op = new DataView(new ArrayBuffer(8));
      op.setUint32(0, turn);
      op.setUint32(4, 1000 * performance.now());
      player.send({ type: "input", turn, ops: [new Uint8Array(op.buffer)] });
    }
  }
}

/** An input that is refused, early or out of order spoils the run. */
async function receive(player: Match, inputs: number, latencies: number[]): Promise<void> {
  let received = 0;
  for await (const event of player) {
    if (event.type === "refusal") throw new Error(`the server refused a message: ${event.message}`);
    if (event.type !== "turn") continue;
    const own = event.inputs.filter((input) => input.slot === player.welcome.slot);
    for (const bytes of own.flatMap((input) => input.ops)) {
      const op = new DataView(bytes.buffer, bytes.byteOffset);
      const named = op.getUint32(0);
      if (named !== ++received) throw new Error(`input ${named} came back in place of input ${received}`);
      if (named >= event.turn) throw new Error(`input ${named} was early; run this on an idle machine`);
      latencies.push(((1000 * performance.now() - op.getUint32(4)) >>> 0) / 1000);
    }
    if (received === inputs) return;
  }
  throw new Error(`after ${received} of ${inputs} inputs: ${player.error}`);
}
