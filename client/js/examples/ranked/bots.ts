// Four bots play a duel each, and print the ladder. The arguments are the server's host and port.
import { Client as Nakama, type Session } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client } from "douki";
import { WebSocket } from "ws";
import { playDuel } from "./player.js";

Object.assign(globalThis, { WebSocket }); // Node 22 has its own.

const nakama = new Nakama("defaultkey", process.argv[2], process.argv[3]);
const names = ["Ann", "Bob", "Cid", "Dee"];
const sessions = await Promise.all(
  names.map((name) => authenticateDevice(nakama, `ranked-bot-${name}`, name)),
);

await Promise.all(
  sessions.map(async (session, i) => {
    const end = await playDuel(new Client(nakama, session), i % 2 === 0 ? "dagger" : "spear");
    console.log(`${session.username}'s duel: ${end.reason}`);
  }),
);

for (const { rank, username, mu, matches } of await new Client(nakama, sessions[0] as Session).top("duels"))
  console.log(`${rank}. ${username} is rated ${mu.toFixed(1)} after ${matches}`);
process.exit(); // The SDK's calls leave timers behind.
