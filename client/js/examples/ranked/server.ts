// The server's module, for Nakama's JavaScript runtime. It keeps each player's standing, and a leaderboard of wins.
/// <reference path="./nakama.d.ts" />
import { version } from "./version.js";

const queue = `duel@${version}`;
const systemUser = "00000000-0000-0000-0000-000000000000";

interface Ending {
  key: string;
  preset: string;
  origin: string;
  reason: string;
  result: string;
  players: { slot: number; user_id: string; username: string }[];
}

interface Standing {
  wins: number;
  duels: number;
}

// biome-ignore lint/correctness/noUnusedVariables: Nakama finds it by name.
function InitModule(
  _ctx: nkruntime.Context,
  _logger: unknown,
  nk: nkruntime.Nakama,
  initializer: nkruntime.Initializer,
): void {
  const withRanks = true;
  nk.leaderboardCreate("wins", true, "descending", "best", null, null, withRanks);
  initializer.registerRpc("duel_ended", duelEnded);
  initializer.registerRtBefore("MatchmakerAdd", rewriteTicket);
  initializer.registerRtBefore("PartyMatchmakerAdd", refuseParty);
}

/** Clients write their own tickets. Nothing in one may be theirs, or two accounts could pick each other. */
function rewriteTicket(
  ctx: nkruntime.Context,
  _logger: unknown,
  nk: nkruntime.Nakama,
  envelope: { matchmakerAdd: nkruntime.Ticket },
): { matchmakerAdd: nkruntime.Ticket } {
  if (envelope.matchmakerAdd.stringProperties?.douki !== queue) throw Error("update the game to play ranked");
  const { wins, duels } = readStanding(nk, ctx.userId ?? "").value;
  const skill = 2 * wins - duels;
  envelope.matchmakerAdd = {
    minCount: 2,
    maxCount: 2,
    query: `+properties.douki:${queue} properties.skill:>=${skill - 3} properties.skill:<=${skill + 3}`,
    stringProperties: { douki: queue },
    numericProperties: { skill },
  };
  return envelope;
}

function refuseParty(): never {
  throw Error("a party cannot queue for a duel");
}

/** DOUKI_ON_END. It may be called more than once for a match, and may be cut off at any line. */
function duelEnded(ctx: nkruntime.Context, _logger: unknown, nk: nkruntime.Nakama, payload: string): string {
  if (ctx.userId) throw { code: 7, message: "only the server reports a duel" };
  const ending: Ending = JSON.parse(payload);
  if (ending.preset !== "duel" || ending.origin !== "matchmaker" || ending.reason !== "finished") return "";

  // The receipt and the standings are one transaction, so a duel is counted once.
  const receipt = { collection: "duels", key: ending.key, userId: systemUser };
  if (nk.storageRead([receipt]).length === 0) {
    const winner = Number(nk.binaryToString(nk.base64Decode(ending.result)));
    const standings = ending.players.map(({ slot, user_id }) => {
      const { value, ...stored } = readStanding(nk, user_id);
      return { ...stored, value: { wins: value.wins + (slot === winner ? 1 : 0), duels: value.duels + 1 } };
    });
    const writes = [{ ...receipt, value: { winner }, version: "*" }, ...standings];
    nk.storageWrite(writes.map((write) => ({ ...write, permissionWrite: 0 })));
  }
  // The leaderboard gets totals, and keeps the best. Writing them again changes nothing.
  for (const { user_id, username } of ending.players) {
    nk.leaderboardRecordWrite("wins", user_id, username, readStanding(nk, user_id).value.wins);
  }
  return "";
}

/** A player could write an object under their own id before the server does, so standings belong to the system. */
function readStanding(
  nk: nkruntime.Nakama,
  userId: string,
): nkruntime.StorageKey & { value: Standing; version: string } {
  const key = { collection: "standings", key: userId, userId: systemUser };
  const [stored] = nk.storageRead([key]);
  return {
    ...key,
    value: (stored?.value as Standing) ?? { wins: 0, duels: 0 },
    version: stored?.version ?? "*",
  };
}
