// Joins a match, and turns what the server sends into frames.
import { Client as Nakama } from "@heroiclabs/nakama-js";
import { authenticateDevice, Client, smooth } from "douki";
import { Cave, Hero, Slime, Swing, schema } from "../generated/game";
import { Controls } from "./controls";
import { Scene } from "./scene";

const { VITE_PRESET, VITE_SERVER = "http://127.0.0.1:7350", VITE_SERVER_KEY = "defaultkey" } = import.meta.env;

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

  const me = match.welcome.entity;
  const { tick_rate: tickRate, world } = JSON.parse(match.welcome.label);
  const walls = world.map ? await client.map(world.map) : undefined;
  // The others are drawn a little in the past, and the player's own hero in the present.
  const buffer = new smooth.Buffer(tickRate);
  const view = new smooth.Interpolator();
  const predictor = new smooth.SteerPredictor({ entity: me, tickRate, maxSpeed: world.max_speed, bounds: world.bounds });
  predictor.setWalls(walls);

  const canvas = document.querySelector("canvas") as HTMLCanvasElement;
  const scene = new Scene(canvas, view, walls?.list ?? [], world.bounds);
  view.onChange(Slime, "health", (at, old, now) => at && scene.float(at, now.health - old.health, "#ffffff"));
  view.onChange(Hero, "health", (at, old, now) => at && scene.float(at, now.health - old.health, "#ff7d8c"));
  view.onChange(Hero, "gold", (at, old, now) => at && scene.float(at, now.gold - old.gold, "#ffd257"));
  view.onLeave(Slime, (at) => scene.splash(at));

  const steer = ({ x, y }: smooth.Point) => match.send({ type: "steer", ...predictor.steer(x, y, performance.now()) });
  // A swing that comes too soon is refused, and the player need not hear of it.
  const controls = new Controls(canvas, steer, () => match.call(schema.commands.attack, {}).catch(console.debug));

  const receive = async () => {
    for await (const event of match) {
      const now = performance.now();
      if (event.type === "world") {
        buffer.arrived(event.tick, now);
        view.receive(event);
        predictor.receive(event, now);
      } else if (event.type === "correction") {
        predictor.correct(event, now);
      } else if (event.type === "event") {
        const swing = Swing.of(event);
        if (swing) scene.swing(swing);
      } else if (event.type === "status") {
        show("status", { connected: "", reconnecting: "Reconnecting…", closed: "The match is over. Reload to play." }[event.state]);
        if (event.state === "connected") steer(controls.direction);
      }
    }
  };

  const frame = () => {
    const now = performance.now();
    const entities = view.at(buffer.tick(now)).map((e) => (e.id === me ? { ...e, ...predictor.at(now) } : e));
    scene.draw(entities, me, now);
    const [cave, hero] = [view.matchState(Cave), view.stateOf(Hero, me)];
    show("wave", cave.wave);
    show("slain", cave.slain);
    show("gold", hero?.gold ?? 0);
    show("health", hero?.health ?? 0);
    requestAnimationFrame(frame);
  };
  show("status", "");
  frame();
  await receive();
}

play().catch((error) => show("status", `Cannot play: ${error.message}`));
