// Two players add to one counter until it reaches 100. Its arguments are the server's host and port.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { Client, declared, Runner, type wire } from "douki";
import { WebSocket } from "ws";
import { Add, Count, opsIn } from "./generated/game.js";

Object.assign(globalThis, { WebSocket }); // Browsers and Node 22 have their own.

class Counter extends declared.Game<Count> {
  step(turn: wire.Turn) {
    for (const { op } of opsIn(turn)) this.state.total += Math.min(op.amount, 10);
  }
}

async function playCounter(host?: string, port?: string) {
  const nakama = new Nakama("defaultkey", host, port);
  const client = new Client(nakama, await nakama.authenticateDevice(crypto.randomUUID()));
  const match = await client.join(await client.find({ preset: "rts", tags: { game: "counter" } }));

  const game = new Counter(Count);
  const runner = new Runner(match, () => game, {
    confirmed(_, state) {
      if (Count.decode(state).total >= 100) match.send({ type: "result", data: state });
    },
  });
  for (let i = 0; i < 10; i++) runner.queue(Add.op({ amount: 5 }));

  const frames = setInterval(() => {
    for (const event of runner.update(performance.now())) {
      if (event.type === "end") console.log(event.reason, "at", game.state.total);
      if (event.type === "status" && event.state === "closed") clearInterval(frames);
    }
  }, 16);
}

const [host, port] = process.argv.slice(2);
await Promise.all([playCounter(host, port), playCounter(host, port)]);
