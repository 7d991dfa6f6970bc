// node measure.js time|verify LAYOUT < recording.json
// Plays a recording through @colyseus/schema, and prints its payload bytes and its time for the ticks after the warm-up.
import { readFileSync } from "node:fs";
import { Decoder, Encoder } from "@colyseus/schema";
import { layoutNamed, setStat, statNames } from "./layouts.js";
import { World } from "./world.js";

const [mode, name] = process.argv.slice(2);
const recording = JSON.parse(readFileSync(0, "utf8"));
const layout = layoutNamed(name, Boolean(recording.changes));
const world = new World(layout, recording);
const encoder = new Encoder(world.state);
const decoders = [];
const trueStats = [];

let bytes = 0;
let stopwatch;
recording.frames.forEach((frame, tick) => {
  if (tick === recording.warmTicks) [bytes, stopwatch] = [0, startStopwatch()];
  play(frame, recording.changes?.[tick] ?? [], (id, payload) => {
    bytes += payload.length;
    if (mode === "verify") (decoders[id] ??= new Decoder(new layout.State())).decode(payload);
  });
  if (mode === "verify") verify(frame, tick);
});
console.log(JSON.stringify({ bytes, nanoseconds: stopwatch() }));

/** Takes x and y of each player in turn and the changes to their fields, and calls send(player, bytes) for each who has news. */
function play(frame, changes, send) {
  for (let id = 0; id < frame.length / 2; id++) {
    world.move(world.players[id] ?? world.join(), frame[2 * id], frame[2 * id + 1]);
  }
  for (const change of changes) setStat(world.players[change[0]].entity, change[1], change[2]);
  const cursor = { offset: 0 };
  encoder.encode(cursor);
  const shared = cursor.offset;
  for (const { id, view } of world.players) {
    const bytes = encoder.encodeView(view, shared, cursor);
    if (bytes.length > 0) send(id, bytes);
  }
  encoder.discardChanges();
}

/** As on the Go side, it reads the lesser of the time that passed and the CPU time used. */
function startStopwatch() {
  const [began, used] = [process.hrtime.bigint(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(used);
    return Math.min(Number(process.hrtime.bigint() - began), 1000 * (user + system));
  };
}

/** Holds what each client decoded to a scan of all pairs. */
function verify(frame, tick) {
  for (const [id, field, value] of recording.changes?.[tick] ?? []) (trueStats[id] ??= [])[field] = value;
  const cells = frame.map((position) => Math.floor(position / recording.cellSize));
  const near = (a, b) => Math.abs(cells[2 * a] - cells[2 * b]) <= 1 && Math.abs(cells[2 * a + 1] - cells[2 * b + 1]) <= 1;
  const sees = (a, b) => near(a, b) && !world.hides(a, b);
  const players = frame.length / 2;
  for (let viewer = 0; viewer < players; viewer++) {
    let expected = 0;
    for (let other = 0; other < players; other++) if (sees(viewer, other)) expected++;
    const view = layout.list(decoders[viewer].state.entities);
    const right = view.filter(([id, entity]) => {
      const [x, y] = layout.read(entity);
      const statsAgree = (trueStats[id] ?? []).every((value, field) => entity[statNames[field]] === value);
      return sees(viewer, id) && statsAgree && x === frame[2 * id] && y === frame[2 * id + 1];
    });
    if (view.length !== expected || new Map(right).size !== expected) {
      throw new Error(`tick ${tick}: player ${viewer} decoded ${view.length} entities, ${right.length} rightly, of ${expected}`);
    }
  }
}
