// Plays the game of `douki new`. Its arguments are the page's address, and perhaps where to save a picture.
import assert from "node:assert/strict";
import { complaints, eventually, open, run, sees } from "./browser.mjs";

const [address, picture] = process.argv.slice(2);
const figure = async (page, id) => Number(await page.innerText(`#${id}`));
/** With no graphics card, each pixel costs. */
const small = { viewport: { width: 400, height: 300 } };
let ann;
let bob;

await run({
  async "two players enter the first wave"() {
    [ann, bob] = [await open(address, picture ? {} : small), await open(address, small)];
    for (const page of [ann, bob]) await sees(page, "#health", "100");
    assert.equal(await figure(ann, "wave"), 1);
  },
  async "a slime comes for the one who walks near, and bites"() {
    await ann.keyboard.down("a");
    await eventually("she is bitten", async () => (await figure(ann, "health")) < 100);
    await ann.keyboard.up("a");
  },
  async "she slays it, and the other shares its gold"() {
    if (picture) await ann.screenshot({ path: picture });
    await eventually("he has gold", async () => {
      await ann.keyboard.press("Space");
      return figure(bob, "gold");
    });
  },
  async "both are drawn, and nothing went wrong"() {
    for (const page of [ann, bob]) {
      const middle = (canvas) => [
        ...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data,
      ];
      await eventually(
        "a bright cloak is in the middle",
        async () => Math.max(...(await page.$eval("canvas", middle)).slice(0, 3)) > 180,
      );
    }
    assert.deepEqual(complaints, []);
  },
});
