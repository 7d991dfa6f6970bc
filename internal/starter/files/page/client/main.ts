// Joins a match, and turns what the server sends into frames.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client, type Event, WorldView } from "douki";
import { Cave, Hero, Slime, Swing, schema } from "../generated/game";
import { watchControls } from "./controls";
import { Scene } from "./scene";

const { VITE_PRESET, VITE_SERVER = "http://127.0.0.1:7350", VITE_SERVER_KEY = "defaultkey" } = import.meta.env;
const statuses = { connected: "", reconnecting: "Reconnecting…", closed: "The match is over. Reload to play." };

function show(id: string, value: string | number) {
  const element = document.getElementById(id);
  if (element && element.textContent !== String(value)) element.textContent = String(value);
}

async function play() {
  const { hostname, port, protocol } = new URL(VITE_SERVER);
  const secure = protocol === "https:";
  const nakama = new Nakama(VITE_SERVER_KEY, hostname, port || (secure ? "443" : "80"), secure);
  // Each tab is a player. Use localStorage to keep one account in each browser.
  sessionStorage.device ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  const client = new Client(nakama, await authenticateDevice(nakama, sessionStorage.device));
  const match = await client.join(await client.find({ preset: VITE_PRESET }));
  const view = new WorldView(match);

  const canvas = document.querySelector("canvas") as HTMLCanvasElement;
  const scene = new Scene(canvas, view);
  view.onChange(Slime, "health", (at, old, now) => at && scene.float(at, now.health - old.health, "#ffffff"));
  view.onChange(Hero, "health", (at, old, now) => at && scene.float(at, now.health - old.health, "#ff7d8c"));
  view.onChange(Hero, "gold", (at, old, now) => at && scene.float(at, now.gold - old.gold, "#ffd257"));
  view.onLeave(Slime, (at) => scene.splash(at));

  // A swing that comes too soon is refused, and the player need not hear of it.
  const attack = () => match.call(schema.commands.attack, {}).catch(console.debug);
  watchControls(canvas, (x, y) => view.steer(x, y), attack);

  const hear = (event: Event) => {
    const swing = Swing.of(event);
    if (swing) scene.swing(swing);
    if (event.type === "status") show("status", statuses[event.state]);
  };
  const frame = () => {
    requestAnimationFrame(frame);
    const now = performance.now();
    for (const event of view.update(now)) hear(event);
    scene.draw(view.entities, view.own, now);
    const [cave, hero] = [view.matchState(Cave), view.own && view.stateOf(Hero, view.own.id)];
    show("wave", cave.wave);
    show("slain", cave.slain);
    show("gold", hero?.gold ?? 0);
    show("health", hero?.health ?? 0);
  };
  show("status", "");
  frame();
}

play().catch((error) => show("status", `Cannot play: ${error.message}`));
