// What the browser tests share. internal/dev/e2e/playground_test.go runs them, with a server's address as argument.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

const patienceMs = 60_000;
const playground = new URL("/douki/playground/", process.argv[2]);

// playwright-core 1.66 cannot drive Firefox ESR 153, so run `make test-firefox` after raising it.
const browser = await (process.env.TEST_BROWSER === "firefox"
  ? firefox.launch({ channel: "moz-firefox", executablePath: onPath("firefox") })
  : chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu", "--disable-quic"] }));

/** Console errors, uncaught exceptions and requests to other hosts, from every page. */
export const complaints = [];
const pages = [];

/** Firefox counts a WebTransport session, at a ticket's address, among a page's requests. */
function isOwn({ protocol, host, hostname, pathname }) {
  const isTicket = protocol === "https:" && /^\/douki\/[A-Z2-7]{26}$/.test(pathname);
  return isTicket ? hostname === playground.hostname : host === playground.host;
}

/** Opens the playground as a new visitor. */
export function visit(query, options = {}, prepare = async () => {}) {
  return open(`${playground}?${new URLSearchParams(query)}`, options, (page) => {
    page.on("request", (request) => isOwn(new URL(request.url())) || complaints.push(request.url()));
    return prepare(page);
  });
}

/** Opens any page as a new visitor. */
export async function open(address, options = {}, prepare = async () => {}) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 700 }, ...options });
  pages.push(page);
  page.setDefaultTimeout(patienceMs);
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  await prepare(page);
  await page.goto(address);
  return page;
}

/** Waits until an element with that text is visible. */
export function sees(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

export async function eventually(what, holds) {
  for (const deadline = Date.now() + patienceMs; !(await holds()); ) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** How far across the world the player is drawn, from 0 to 1. Only the ring around them is pure white. */
function ownPlace(page) {
  return page.$eval("#world", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const xs = [];
    for (let i = 0; i < data.length; i += 4) {
      if (data[i] === 255 && data[i + 1] === 255 && data[i + 2] === 255) xs.push((i / 4) % canvas.width);
    }
    return xs.reduce((sum, x) => sum + x, 0) / xs.length / canvas.width;
  });
}

export async function walks(page) {
  await eventually("the player is drawn", async () => (await ownPlace(page)) >= 0);
  const from = await ownPlace(page);
  const [key, sign] = from < 0.5 ? ["d", 1] : ["ArrowLeft", -1];
  await page.keyboard.down(key);
  const began = Date.now();
  await eventually("the player has walked", async () => {
    // A wall may be in the way.
    const phase = Math.floor((Date.now() - began) / 3000) % 3;
    for (const [i, aside] of ["s", "w"].entries())
      await page.keyboard[phase === i + 1 ? "down" : "up"](aside);
    return sign * ((await ownPlace(page)) - from) > 0.05;
  });
  for (const aside of ["s", "w"]) await page.keyboard.up(aside);
  await page.keyboard.up(key);
}

/** Runs the steps in order. After a failure it prints what each page said. */
export async function run(steps) {
  try {
    for (const [name, step] of Object.entries(steps)) {
      console.log(`${(performance.now() / 1000).toFixed(1)} s: ${name}`);
      await step();
    }
  } catch (error) {
    for (const page of pages) if (!page.isClosed()) console.error(await page.innerText("body"));
    console.error(complaints);
    throw error;
  } finally {
    await browser.close();
  }
}

function onPath(program) {
  for (const folder of process.env.PATH.split(delimiter)) {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return join(folder, program);
    } catch {
      // It may be in the next.
    }
  }
  throw new Error(`${program} is not on PATH; make test installs it`);
}
