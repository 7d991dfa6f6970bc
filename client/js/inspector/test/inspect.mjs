// An operator at work. internal/dev/e2e/inspector_test.go sets the scene, and checks what the players were told.
// SCREENSHOTS names a folder for a picture of each page.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { complaints, eventually, open, run, sees } from "../../playground/test/browser.mjs";

const { address, markup, strict, haunted, desynced, file } = JSON.parse(process.argv[3]);
const page = await open(address, { viewport: { width: 1440, height: 900 } }, (page) =>
  page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`)),
);
const button = (name, within = "body") =>
  page.locator(within).getByRole("button", { name, exact: true }).first();
const gone = (selector, hasText) => page.locator(selector, { hasText }).waitFor({ state: "detached" });

async function shoot(name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}

/** By keyboard alone: search, go down to the first match that is found, and open it. */
async function openMatch(search, key) {
  await page.keyboard.press("/");
  await page.keyboard.type(search);
  await eventually("the search has found only that match", async () => {
    const keys = await page.locator("#running a.key, #ended a.key").allInnerTexts();
    return keys.join() === key.slice(0, 8);
  });
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees(page, ".heading", key);
}

async function confirm(verb, within, done) {
  await button(verb, within).press("Enter");
  await button(verb, "dialog").press("Enter");
  await sees(page, "#notice", done);
}

function field(name) {
  return page
    .locator("#fields dl > div", { has: page.locator("dt", { hasText: new RegExp(`^${name}$`) }) })
    .locator("dd");
}

await run({
  async "sees every node, worker, match and queue"() {
    await sees(page, "#nodes", /front.*home.*Worker crypt/s);
    await sees(page, "#running tr", /haunted.*running.*ben.*home/s);
    await sees(page, "#running tr", /deep_crypt.*ann/s);
    await sees(page, "#ended tr", /skirmish.*finished.*1 desync.*shared.*ann/s);
    await sees(page, "#queues tr", /rts\s*1/);
    await shoot("overview");
  },

  async "finds the player who stalls a match, whose name stays text"() {
    await openMatch(markup, strict);
    await sees(page, ".figures dd.bad", markup);
    await sees(page, "#players tr", /onerror.*waited for.*\d s/s);
    await sees(page, "#players tr", /ann.*udp.*\d ms.*0%/s);
    await sees(page, "#player h3", markup);
    assert.match(
      await page.locator(".plot", { hasText: "Held up" }).locator(".line").getAttribute("d"),
      /^M.*L/,
    );
    assert.equal(await page.locator("main img").count(), 0);
    await shoot("stall");
  },

  async "another site's page cannot use the operator's sign-in"() {
    const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
    await once(site, "listening");
    const own = page.url();
    const call = new URL("/douki/inspector/rpc/douki_admin", process.argv[2]).href;
    await page.goto(`http://127.0.0.1:${site.address().port}/`);
    assert.deepEqual(complaints, []);
    await page.evaluate(
      async ([call, body]) => {
        const request = { method: "POST", body, credentials: "include" };
        await fetch(call, { ...request, mode: "no-cors" }).catch(() => {});
        await fetch(call, { ...request, headers: { "Douki-Inspector": "1" } }).catch(() => {});
      },
      [call, JSON.stringify({ action: "end", key: strict })],
    );
    await page.goto(own);
    site.close().closeAllConnections();
    await sees(page, "h1", "running");
    complaints.length = 0; // The browser has complained of what it blocked.
  },

  async "ends that match, but not with a stray Enter"() {
    await button("End match").press("Enter");
    await sees(page, "dialog", "End rts");
    await shoot("question");
    await page.keyboard.press("Enter");
    await page.locator("dialog").waitFor({ state: "hidden" });
    await confirm("End match", "main", "has ended");
    await sees(page, "h1", "shutdown");
  },

  async "reads a monster's health, and what one player may see"() {
    await openMatch("haunted", haunted);
    await button("Ghoul", "#entities").press("Enter");
    await sees(page, "#fields h3", "Ghoul");
    assert.equal(await field("health").innerText(), "20");
    await sees(page, ".plot", /engine [\d.]+ ms.*rules [\d.]+ ms|rules [\d.]+ ms.*engine [\d.]+ ms/s);
    await shoot("world");

    await page.locator("canvas").press("n");
    await sees(page, "#fields h3", "ben");
    await field("gold").waitFor();
    await page.selectOption("#viewer", { label: "mallory" });
    await field("gold").waitFor({ state: "detached" });
    await field("health").waitFor();
    await sees(page, "#world .bar", "in view");
    await shoot("view");
  },

  async "removes and bans a cheater"() {
    await button("Refusals", "#players").press("Enter");
    await sees(page, "#players tbody tr:first-child", /mallory.*move 3/s);
    await button("mallory", "#players").press("Enter");
    await confirm("Remove", "#player", "mallory is removed");
    await gone("#players tbody tr", "mallory");
    await page.fill("#search", "mallory");
    await sees(page, "#ended tr", "skirmish");
    await confirm("Ban", "#user", "mallory is banned");
  },

  async "watches the clip that the rules kept, and the recording"() {
    await openMatch("haunted", haunted);
    await page.locator("#clips a", { hasText: "came in" }).first().press("Enter");
    await sees(page, "h1", /haunted clip/);
    assert.equal(await page.inputValue("#viewer"), "2");

    await page.locator(".heading a.key").press("Enter");
    await confirm("End match", "main", "has ended");
    await sees(page, "#world h2", "Recording");
    const slider = page.getByRole("slider");
    await sees(page, "#entities tr", /^Ghoul2[34]\d\d,/); // Its id, and then its x.
    await slider.press("End");
    await sees(page, "#entities tr", /^Ghoul21?\d\d,/);
    await button("ben", "#entities").press("Enter");
    await field("health").waitFor();
    assert.equal(await field("gold").count(), 0);
    await page.selectOption("#viewer", { label: "ben" });
    await field("gold").waitFor();
    await shoot("recording");
    await slider.press("Home");
    await gone("#entities tr", "Ghoul"); // It begins beyond his cells.
    await page.locator("[aria-label=Speed]").selectOption("16");
    await slider.press(" ");
    await sees(page, ".notices", "Howl");
  },

  async "opens a replay file, and what can be read of a damaged one"() {
    const whole = readFileSync(file);
    for (const buffer of [whole, whole.subarray(0, -9)]) {
      await page.getByRole("link", { name: "Douki" }).press("Enter");
      await sees(page, "#nodes", "home");
      await page.getByRole("link", { name: "Open a replay file" }).press("Enter");
      await page.setInputFiles("input[type=file]", {
        name: "a.douki",
        mimeType: "application/octet-stream",
        buffer,
      });
      await sees(page, "#world h2", "Recording");
      assert.equal(await page.locator(".alarm", { hasText: "breaks off" }).count(), buffer === whole ? 0 : 1);
    }
  },

  async "reads a desync's fields, goes through the replay, and revokes its token"() {
    await openMatch(desynced.slice(0, 12), desynced);
    await sees(page, "#desyncs", /ben.*differs from.*recruits: \d+, not \d+/s);
    await button("Next op").press("Enter");
    await sees(page, "#turns tr.chosen", /Recruit.*"banner"/s);
    await shoot("replay");
    await button("Play").press("Enter");
    await page.waitForFunction(() => {
      const { value, max } = document.querySelector("input[type=range]");
      return value === max;
    });
    await confirm("Revoke sharing", "main", "no longer works");
    await gone("h1 .badge", "shared");
  },

  async "moves a character, after a mistake"() {
    await page.fill("#search", "ann");
    await button("Move character", "#user").press("Enter");
    await page.keyboard.type("celar\n");
    await sees(page, "dialog [role=alert]", "celar");
    await page.getByLabel("Preset", { exact: true }).fill("cellar");
    await page.keyboard.press("Enter");
    await sees(page, "#notice", "has moved");
  },

  async "drains the other node, whose zones fall asleep"() {
    await page.fill("#search", "");
    await confirm("Drain", ".node:has-text('home')", "home takes no new matches");
    await sees(page, ".node", /home.*draining/s);
    await sees(page, "#sleeping", "deep_crypt");
    // The page learns from a 404 that a match has ended, and the mistaken move was a 400.
    assert.deepEqual(
      complaints.filter((text) => !/status of 40[04]/.test(text)),
      [],
    );
  },
});
