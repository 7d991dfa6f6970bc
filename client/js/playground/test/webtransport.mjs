// A page's path, as its switch and its network change it. The network is a relay that loses a tenth of the datagrams.
import assert from "node:assert/strict";
import { complaints, eventually, run, sees, visit } from "./browser.mjs";

const query = { room: `test-${Date.now()}`, preset: "moba" };
const small = { viewport: { width: 500, height: 400 } };
let ada;
let bo;

/** Has the test that runs this script change the network, and waits until it has. */
const network = async (change) => assert.ok((await fetch(`${process.argv[4]}/${change}`)).ok, change);
const turnOf = async (page) => Number(await page.textContent("#turn"));

/** Ada is on a path, and both play on in step. */
async function playsBy(path) {
  await sees(ada, "#path", path);
  const from = await turnOf(ada);
  await ada.dispatchEvent("#battle", "pointerdown", { clientX: 400 * Math.random(), clientY: 300 });
  await eventually("both show the checksum of a later turn", async () => {
    const [a, b] = await Promise.all([ada, bo].map((page) => page.textContent("#checksum")));
    return a === b && Number(a.split(" at ")[1]) > from + 10;
  });
}

await run({
  async "a browser without WebTransport plays by WebSocket"() {
    bo = await visit({ ...query, name: "Bo" }, small, (page) =>
      page.addInitScript(() => delete globalThis.WebTransport),
    );
    await sees(bo, "#path", "WebSocket");
  },
  async "so does one whose network blocks it"() {
    ada = await visit({ ...query, name: "Ada" }, small);
    await playsBy("WebSocket");
  },
  async "play moves to WebTransport when the network opens, and leaves the socket quiet"() {
    await ada.evaluate(() => {
      const { send } = WebSocket.prototype;
      globalThis.tunnelled = 0;
      WebSocket.prototype.send = function (frame) {
        if (/"op_code":"?21\b/.test(frame)) globalThis.tunnelled++;
        send.call(this, frame);
      };
    });
    await playsBy("WebSocket");
    const tunnelled = () => ada.evaluate(() => globalThis.tunnelled);
    assert.ok((await tunnelled()) > 0);
    await network("open");
    await eventually("ten turns pass with nothing in the tunnel", async () => {
      const before = await tunnelled();
      await playsBy("WebTransport");
      return (await tunnelled()) === before;
    });
  },
  async "it follows a change of address"() {
    await network("renumber");
    await playsBy("WebTransport");
  },
  async "it falls back when either direction is blocked, and returns"() {
    for (const change of ["block-up", "block-down"]) {
      await network(change);
      await playsBy("WebSocket");
      await network("open");
      await playsBy("WebTransport");
    }
  },
  async "the switch moves it both ways"() {
    await ada.uncheck("#webtransport");
    await playsBy("WebSocket");
    await ada.check("#webtransport");
    await playsBy("WebTransport");
  },
  async "the match ends for both, and none of that cost a connection"() {
    await ada.click("#finish");
    for (const page of [ada, bo]) await sees(page, "#log li", "The match ended: finished");
    assert.doesNotMatch(await ada.textContent("#log"), /Connection lost|Desync|refused/);
    assert.deepEqual(
      complaints.filter((text) => !text.startsWith("Failed to establish a connection to https:")),
      [],
    );
  },
});
