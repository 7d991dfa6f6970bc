// Plays Chase from the output of `douki replay dump`, and prints the last checksum.
import { text } from "node:stream/consumers";
import { fromJson } from "@bufbuild/protobuf";
import { fixed, wire } from "../../src/index.js";
import { Chase } from "../chase.js";

const [head, ...lines] = (await text(process.stdin))
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const game = new Chase(fromJson(wire.StartSchema, head.start));
for (const turn of lines.slice(0, -1)) game.step(fromJson(wire.TurnSchema, turn));
console.log(String(new fixed.Checksum().bytes(game.save()).sum()));
