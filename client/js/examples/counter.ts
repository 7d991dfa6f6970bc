// Two players add to one counter until it reaches 100. Its arguments are the server's host and port.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { Client, Runner, type smooth, type wire } from "douki";
import { WebSocket } from "ws";

Object.assign(globalThis, { WebSocket }); // Browsers and Node 22 have their own.

class Counter implements smooth.Game {
  total = 0;
  step(turn: wire.Turn) {
    for (const { ops } of turn.inputs) for (const op of ops) this.total += op[0] ?? 0;
  }
  save() {
    return new TextEncoder().encode(String(this.total));
  }
  load(state: Uint8Array) {
    this.total = Number(new TextDecoder().decode(state));
  }
}

async function playCounter(host?: string, port?: string) {
  const nakama = new Nakama("defaultkey", host, port);
  const client = new Client(nakama, await nakama.authenticateDevice(crypto.randomUUID()));
  const match = await client.join(await client.find({ preset: "rts", tags: { game: "counter" } }));

  const game = new Counter();
  const runner = new Runner(match, () => game, {
    confirmed(_, state) {
      if (Number(new TextDecoder().decode(state)) >= 100) match.send({ type: "result", data: state });
    },
  });
  for (let i = 0; i < 10; i++) runner.queue(Uint8Array.of(5));

  const frames = setInterval(() => {
    for (const event of runner.update(performance.now())) {
      if (event.type === "end") console.log(event.reason, "at", game.total);
      if (event.type === "status" && event.state === "closed") clearInterval(frames);
    }
  }, 16);
}

const [host, port] = process.argv.slice(2);
await Promise.all([playCounter(host, port), playCounter(host, port)]);
