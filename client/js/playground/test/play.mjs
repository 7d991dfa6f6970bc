// Two players and the bots in one match, and then one player in each of the other presets.
import assert from "node:assert/strict";
import { complaints, eventually, run, sees, visit, walks } from "./browser.mjs";

const room = `test-${Date.now()}`;
const markup = "<img/src=x><b>Bo</b>";
let ada;
let bo;

const turnOf = async (page) => Number(await page.textContent("#turn"));

/** Both pages show one checksum for a turn that is still to come. */
async function checksumsAgree() {
  const from = await turnOf(ada);
  await eventually("both show the checksum of one turn", async () => {
    const shown = await Promise.all([ada, bo].map((page) => page.textContent("#checksum")));
    const [a, b] = shown.map((text) => text.match(/^(?<sum>[0-9a-f]{8}) at (?<turn>\d+)$/)?.groups);
    if (!a || !b || a.turn !== b.turn || !(Number(a.turn) > from)) return false;
    assert.equal(a.sum, b.sum, `the checksums of turn ${a.turn}`);
    return true;
  });
}

/** Collects each checksum that a page shows for a turn later than the one that it is at. */
function watchForUndoneChecksums(page) {
  return page.evaluateHandle(() => {
    const [turn, checksum] = ["turn", "checksum"].map((id) => document.getElementById(id));
    const undone = [];
    new MutationObserver(() => {
      if (Number(checksum.textContent.split(" at ")[1]) > Number(turn.textContent))
        undone.push(checksum.textContent);
    }).observe(turn, { childList: true, characterData: true, subtree: true });
    return undone;
  });
}

/** Which pixels of the world are in full colour. That is where its entities are. */
function brightPixels(page) {
  return page.$eval("#world", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [...data.keys()].filter((i) => i % 4 < 3 && data[i] > 220).map((i) => i >> 2);
  });
}

async function pick(preset) {
  await ada.getByRole("button", { name: preset, exact: true }).click();
  await sees(ada, "#log li", `Joined a match of ${preset}`);
}

await run({
  async "two players see each other, and a name with markup stays text"() {
    ada = await visit({ room, name: "Ada" });
    await sees(ada, "#players li", "Ada (you)");
    bo = await visit({ room, name: markup }, { hasTouch: true });
    await sees(bo, "#players li", "Ada");
    await sees(ada, "#players li", markup);
    await sees(bo, "#players li", "Bot 5");
    assert.equal(await ada.locator("#players li *, #log li *").count(), 0);
  },
  async "they play by keys, mouse and touch, and their checksums agree"() {
    await ada.click("#battle", { position: { x: 40, y: 40 } });
    await bo.tap("#battle", { position: { x: 90, y: 60 } });
    await walks(ada);
    await checksumsAgree();
    await sees(bo, "#rollbacks", /^[1-9]/);
    await sees(bo, "#traffic", /^[1-9]\d* \/ [1-9]\d* B\/s/);
  },
  async "a dropped connection comes back"() {
    await bo.click("#drop");
    await sees(bo, "#log li", "Connection lost");
    await sees(bo, "#log li", "Reconnected");
    await checksumsAgree();
  },
  async "a desync is named and repaired"() {
    const undoneChecksums = await watchForUndoneChecksums(ada);
    // Just before a tenth turn, so that the page shows a diverged checksum when the repair comes.
    await ada.waitForFunction(() => /[67]$/.test(document.getElementById("turn").textContent));
    await ada.dispatchEvent("#desync", "click");
    await sees(bo, "#log li", /Desync at turn \d+: the server names Ada\./);
    await sees(ada, "#log li", "Repaired");
    await checksumsAgree();
    assert.deepEqual(await undoneChecksums.jsonValue(), []);
  },
  async "a cheat is caught, and its false result ends nothing"() {
    await bo.click("#cheat");
    await sees(ada, "#log li", `the server names ${markup}.`);
    await sees(bo, "#log li", "the referee caught");
    await checksumsAgree();
    assert.equal(
      await ada.locator("#log li", { hasText: "Desync" }).count(),
      2,
      "the referee and the page agree",
    );
  },
  async "the fourth cheat within a minute is repaired too"() {
    const repairs = () => bo.locator("#log li", { hasText: "Repaired" }).count();
    for (let cheats = 2; cheats <= 4; cheats++) {
      await bo.click("#cheat");
      await eventually(`cheat ${cheats} is repaired`, async () => (await repairs()) === cheats);
    }
    await checksumsAgree();
  },
  async "the sliders and switches act on a running match"() {
    for (const name of ["interpolation", "buffer", "prediction", "rollback"]) await ada.uncheck(`#${name}`);
    await ada.fill("#delay", "200");
    await eventually(
      "the round trip grows",
      async () => Number.parseInt(await ada.textContent("#round-trip"), 10) > 250,
    );
    await ada.fill("#delay", "0");
    await checksumsAgree();
  },
  async "the replay plays to the agreed result, and winds back"() {
    await bo.click("#finish");
    for (const page of [ada, bo]) {
      await page.locator("#replay").waitFor();
      await page.press("#replay-turn", "End");
      await sees(page, "#battle-note", "is the result that the players agreed on");
      await sees(page, "#result", `${markup}${page === bo ? " (you)" : ""} claimed a win by cheating`);
      const [winner] = (await page.textContent("#scores li")).split(" · ");
      const [named] = (await page.textContent("#result")).split(" won");
      assert.ok(
        named.includes(winner === "You" ? "(you)" : winner),
        `${named} won, and ${winner} scored most`,
      );
    }
    const atTheEnd = new Set(await brightPixels(ada));
    assert.ok(atTheEnd.size > 0, "the recorded world is drawn");
    await ada.fill("#replay-turn", "5");
    await sees(ada, "#checksum", / at 5$/);
    await eventually("the world has wound back too", async () => {
      const now = await brightPixels(ada);
      return now.filter((pixel) => !atTheEnd.has(pixel)).length > 50;
    });
    await bo.close();
  },
  async "the other lockstep presets play"() {
    for (const preset of ["rts", "moba"]) {
      await pick(preset);
      await sees(ada, "#checksum", / at \d+$/);
    }
  },
  async "the other worlds play"() {
    for (const preset of ["fps", "mmo", "casual"]) {
      await pick(preset);
      await ada.check("#prediction");
      await sees(ada, "#players li", "Bot 11");
      await walks(ada);
    }
  },
  async "a player hides, and a shot is rewound"() {
    await ada.click("#hide");
    await sees(ada, "#log li", "You are hidden");
    await ada.reload();
    await sees(ada, "#log li", "You are hidden");
    await eventually("a shot has stood", async () => {
      await ada.$eval("#world", (canvas) => {
        const { left, top, width, height } = canvas.getBoundingClientRect();
        for (let i = 0; i < 100; i++) {
          const at = { clientX: left + width * Math.random(), clientY: top + height * Math.random() };
          canvas.dispatchEvent(new PointerEvent("pointerdown", at));
        }
      });
      return (await ada.textContent("#log")).includes("rewound your target");
    });
  },
  "the browser had no complaint"() {
    assert.deepEqual(complaints, []);
  },
});
