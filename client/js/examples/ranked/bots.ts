// Four bots play a duel each, and print the leaderboard. The arguments are the server's host and port.
import { setTimeout } from "node:timers/promises";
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

// The end call follows End by a moment, or by a restart if the server died just then.
for (; ; await setTimeout(200)) {
  const board = await nakama.listLeaderboardRecords(sessions[0] as Session, "wins", [], 100).catch(() => {});
  const records = board?.records ?? [];
  if (!names.every((name) => records.some(({ username }) => username === name))) continue;
  // Every node lists the records in this order, while each keeps ranks of its own.
  for (const [i, { username, score }] of records.entries())
    console.log(`${i + 1}. ${username} has won ${score}`);
  break;
}
process.exit(); // The SDK's calls leave timers behind.
