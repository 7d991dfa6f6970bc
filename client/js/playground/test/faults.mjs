// What happens to a page when its network, its fellow tabs or its server let it down.
import assert from "node:assert/strict";
import { eventually, run, sees, visit, walks } from "./browser.mjs";

const newRoom = () => `test-${Math.random()}`;
const namesOn = (page) => page.locator("#players li").allTextContents();
const turnOf = async (page) => Number(await page.textContent("#turn"));

async function playsOn(page) {
  await sees(page, "#turn", /\d/);
  const from = await turnOf(page);
  await eventually("the turns go on", async () => (await turnOf(page)) > from + 10);
}

async function showsDashes(page) {
  for (const id of ["path", "round-trip", "turn"]) await sees(page, `#${id}`, "–");
  assert.deepEqual(await namesOn(page), []);
}

/** Gives a visitor whose sockets can be cut off. */
async function onAFrailLink(query) {
  const link = { up: true, sockets: [] };
  const page = await visit(query, {}, (page) =>
    page.routeWebSocket(/\/ws/, (socket) => {
      if (link.up) link.sockets.push(socket, socket.connectToServer());
      else socket.close();
    }),
  );
  const cutFor = async (ms, meanwhile = async () => {}) => {
    link.up = false;
    for (const socket of link.sockets.splice(0)) await socket.close();
    await meanwhile();
    await new Promise((resolve) => setTimeout(resolve, ms));
    link.up = true;
  };
  return { page, cutFor };
}

async function hasEachBotOnce(page, count) {
  const wanted = Array.from({ length: count }, (_, i) => `Bot ${i + 1}`).join();
  const bots = async () => (await namesOn(page)).filter((name) => name.startsWith("Bot")).sort();
  await eventually(`the bots are ${wanted}`, async () => (await bots()).join() === wanted);
}

await run({
  async "names whose tokens are not plain base64 can play"() {
    for (const name of ["さくら", "Bob?", "Bob???>>>~~~"]) {
      const page = await visit({ room: newRoom(), name, preset: "moba" });
      await sees(page, "#players li", `${name} (you)`);
      await page.close();
    }
  },
  async "the bots carry on, once each, when their tab is cut off and when it closes"() {
    const query = { room: newRoom(), preset: "moba" };
    const first = await onAFrailLink(query);
    await hasEachBotOnce(first.page, 5);
    const second = await visit(query);
    await playsOn(second);
    await first.cutFor(4000, () => first.page.uncheck("#rollback"));
    await sees(first.page, "#log li", "Reconnected to the same seat");
    await playsOn(first.page);
    await hasEachBotOnce(second, 5);
    await first.page.close();
    await playsOn(second);
    await hasEachBotOnce(second, 5);
    assert.equal(await second.locator("#log li", { hasText: "could not join" }).count(), 0);
    await second.close();
  },
  async "a person may have a bot's name"() {
    const page = await visit({ room: newRoom(), name: "Bot 1", preset: "moba" });
    const wanted = "Bot 1,Bot 1 (you),Bot 2,Bot 3,Bot 4,Bot 5";
    await eventually("every bot is there", async () => (await namesOn(page)).sort().join() === wanted);
    await page.close();
  },
  async "bots give up their seats to people"() {
    const query = { room: newRoom(), preset: "rts" };
    const pages = [];
    for (const [i, bots] of [5, 5, 4, 3].entries()) {
      pages.push(await visit({ ...query, name: `Person ${i}` }, { viewport: { width: 400, height: 300 } }));
      await sees(pages[0], "#players li", `Person ${i}`);
      await hasEachBotOnce(pages[0], bots);
    }
    for (const page of pages) await page.close();
  },
  async "a replay can be tried again, has an address, and is in view on a phone"() {
    const page = await visit({ room: newRoom() }, { viewport: { width: 390, height: 700 } });
    await playsOn(page);
    for (const id of ["world", "battle", "log", "delay", "rollback", "finish"]) {
      const { x, y, width, height } = await page.locator(`#${id}`).boundingBox();
      assert.ok(x + width <= 390 && y + height <= 700, `#${id} is at ${x}, ${y}`);
    }
    assert.equal(await page.textContent("#world-help"), "Tap to walk");
    const refuse = (route) => route.fulfill({ status: 500, json: { code: 13, message: "not now" } });
    await page.route(/douki_replay/, refuse, { times: 1 });
    await page.click("#finish");
    await sees(page, "#problem", "not now");
    await page.click("#problem button");
    await page.locator("#replay").waitFor();
    const { y, height } = await page.locator("#battle").boundingBox();
    assert.ok(y >= -1 && y + height <= 701, `the canvas is at ${y}`);
    await page.waitForURL(/token=/);
    const friend = await visit({ ...Object.fromEntries(new URL(page.url()).searchParams), preset: "fps" });
    await friend.locator("#battle").waitFor();
    await friend.press("#replay-turn", "End");
    await sees(friend, "#battle-note", "is the result that the players agreed on");
    await Promise.all([page.close(), friend.close()]);
  },
  async "the sliders' labels match after Back"() {
    const page = await visit({ room: newRoom(), preset: "mmo" });
    await page.fill("#delay", "200");
    await page.goto(new URL("licenses.txt", page.url()).href);
    await page.goBack();
    const matches = async () =>
      `${await page.inputValue("#delay")} ms` === (await page.textContent("#delay-value"));
    await playsOn(page);
    assert.ok(await matches());
    await page.close();
  },
  async "the tick runs on while nothing in view moves"() {
    const refuseBots = (route) =>
      route.request().url().includes("username=Bot") ? route.abort() : route.continue();
    const page = await visit({ room: newRoom(), preset: "mmo" }, {}, (page) =>
      page.route(/authenticate/, refuseBots),
    );
    await playsOn(page);
    assert.equal((await namesOn(page)).length, 1);
    await page.close();
  },
  async "a seat that has lapsed is said to be new, and its player can walk"() {
    const { page, cutFor } = await onAFrailLink({ room: newRoom(), preset: "mmo" });
    const keeper = await visit(Object.fromEntries(new URL(page.url()).searchParams));
    await playsOn(page);
    await cutFor(21_000, () => showsDashes(page));
    await sees(page, "#log li", "a new seat");
    await walks(page);
    await Promise.all([page.close(), keeper.close()]);
  },
  async "a server that restarts is explained plainly"() {
    const page = await visit({ room: newRoom(), preset: "moba" });
    await playsOn(page);
    process.kill(Number(process.argv[3]), "SIGTERM");
    await sees(page, "#problem-text", /^The server stopped, and the match with it\.$/);
    await showsDashes(page);
  },
});
