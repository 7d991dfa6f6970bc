import { Client } from "@heroiclabs/nakama-js";

const client = new Client("defaultkey", "127.0.0.1", "7350");
const session = await client.authenticateDevice(crypto.randomUUID());
const socket = client.createSocket();
await socket.connect(session, false);

const { payload: match } = await client.rpc(session, "douki_find", { preset: "hybrid" });
socket.onmatchdata = ({ op_code, data }) => {
  const message = JSON.parse(new TextDecoder().decode(data));
  if (op_code === 102) console.log("seed", message.seed);
  for (const { turn, inputs } of op_code === 103 ? message.turns : []) {
    console.log("turn", turn, inputs.flatMap(({ ops }) => ops.map(atob)));
    socket.sendMatchState(match.match_id, 1, JSON.stringify({ turn: turn + 2, ops: [btoa("jump")] }));
  }
};
await socket.joinMatch(match.match_id, undefined, { encoding: "json" });
