import { Room } from "douki/test";
import { expect, onTestFinished, test } from "vitest";
import rules from "./rules.js";

test("a ghoul finds its way round the wall, is slain, and rises again", async () => {
  const room = await Room.open(rules, { preset: "crypt" }, { folder: import.meta.dirname });
  onTestFinished(() => room.close());
  const ann = await room.join("ann");
  const target = room.match.all("Ghoul")[0]?.id;
  await expect(ann.command("strike", { target })).rejects.toThrow("nothing is in reach");

  await room.tick(60);
  expect(ann.hero.state.health).toBe(95);
  expect(ann.events("Howl")).toEqual([{ ghoul: target }]);
  expect(await ann.command("strike", { target })).toEqual({ left: 10 });
  await ann.command("strike", { target });
  expect(ann.hero.state.bag).toEqual(["bone"]);

  await room.tick(49);
  expect(room.match.all("Ghoul")).toHaveLength(0);
  await room.tick(1);
  expect(room.match.all("Ghoul")).toHaveLength(1);
});
