// Answers each line of vectors.txt, as answer does in languages_test.go.
import { createInterface } from "node:readline";
import { declared, type wire } from "douki";
import { applyDelta } from "./delta.js";
import { Battle, Halt, Hero, Map as Match, March, opsIn } from "./game.js";

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex") || "-";
const unhex = (text = "") => new Uint8Array(Buffer.from(text, "hex"));
const again = <T extends object>(type: declared.Type<T>, data: Uint8Array) =>
  hex(type.encode(type.create(type.decode(data) as declared.Init<T>) as declared.Init<T>));

class Game extends declared.Game<Battle> {
  step() {}
}
const game = new Game(Battle);

function answer([question, first, second]: string[]): string {
  const data = unhex(first);
  switch (question) {
    case "Hero":
      return again(Hero, data);
    case "Map":
      return again(Match, data);
    case "Battle":
      game.load(unhex(again(Battle, data)));
      return hex(game.save());
    case "op": {
      const [sent] = opsIn({ inputs: [{ slot: 1, ops: [data] }] } as unknown as wire.Turn);
      if (!sent) return "malformed";
      return hex(sent.type === "March" ? March.op(sent.op) : Halt.op());
    }
    case "delta":
      return hex(applyDelta(data, unhex(second)));
    case "diff":
      return declared.diff(data, unhex(second), Battle).join("; ");
    default:
      return declared.diff(data, unhex(second)).join("; ");
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(answer(line.split(" ")));
  } catch (error) {
    if (!(error instanceof declared.DecodeError)) throw error;
    console.log("malformed");
  }
}
