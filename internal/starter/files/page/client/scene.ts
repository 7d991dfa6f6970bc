// All the drawing. Nothing here knows of the network, so any engine can take its place.
import type { smooth, WorldView } from "douki";
import { Coin, Hero, Slime, type Swing } from "../generated/game";

type Point = smooth.Point;

/** Something that is drawn for a moment. `age` goes from 0 to 1. */
interface Effect {
  readonly since: number;
  readonly ms: number;
  draw(age: number, entities: readonly smooth.Entity[]): void;
}

const cloaks = ["#5aa9ff", "#ff8a5c", "#c792ff", "#4fd8c6"];
const turn = 2 * Math.PI;
const stone = 64;

/** The same number from 0 to 1 for the same place, so that the floor needs no storage. */
const noise = (x: number, y: number) => Math.abs(Math.sin(x * 12.9898 + y * 78.233) * 43758.5453) % 1;

export class Scene {
  readonly #pen: CanvasRenderingContext2D;
  readonly #view: WorldView;
  #effects: Effect[] = [];

  constructor(canvas: HTMLCanvasElement, view: WorldView) {
    this.#pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.#view = view;
  }

  draw(entities: readonly smooth.Entity[], eye: Point | undefined, now: number): void {
    if (!eye) return;
    const pen = this.#pen;
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
    const reach = 640;
    const zoom = Math.max(width, height) / (2 * reach);
    pen.setTransform(zoom, 0, 0, zoom, width / 2 - eye.x * zoom, height / 2 - eye.y * zoom);
    pen.textAlign = "center";
    pen.lineJoin = pen.lineCap = "round";

    this.#floor(eye, reach);
    this.#rocks();
    this.#beyond(reach);
    for (const entity of [...entities].sort((a, b) => a.y - b.y)) {
      const [hero, slime] = [this.#view.stateOf(Hero, entity.id), this.#view.stateOf(Slime, entity.id)];
      if (hero) this.#hero(entity, hero, now);
      else if (slime) this.#slime(entity, slime, eye, now);
      else if (this.#view.stateOf(Coin, entity.id)) this.#coin(entity, now);
      else this.#oval(entity.x, entity.y, 16, 16, "#efe9ff"); // A kind that has no drawing yet.
    }
    this.#torchlight(eye, reach, now);
    this.#effects = this.#effects.filter(({ since, ms }) => now < since + ms);
    for (const effect of this.#effects) {
      const age = Math.max(0, (now - effect.since) / effect.ms);
      pen.globalAlpha = 1 - age * age;
      effect.draw(age, entities);
    }
    pen.globalAlpha = 1;
  }

  float({ x, y }: Point, amount: number, colour: string): void {
    this.#add(800, (age) => this.#text(amount > 0 ? `+${amount}` : `${amount}`, x, y - 56 - 36 * age, 20, colour));
  }

  splash({ x, y }: Point): void {
    this.#add(450, (age) => {
      for (let i = 0; i < 9; i++) {
        const far = age * (30 + 40 * noise(i, x));
        this.#oval(x + far * Math.cos((i * turn) / 9), y + far * Math.sin((i * turn) / 9), 6, 6, "#7ee081");
      }
    });
  }

  swing({ hero, reach }: Swing): void {
    this.#add(260, (age, entities) => {
      const at = entities.find(({ id }) => id === hero);
      if (!at) return;
      for (let i = 1; i <= 8; i++) {
        this.#pen.beginPath();
        this.#pen.arc(at.x, at.y, reach - 20, (age - i * 0.045) * turn, age * turn);
        this.#stroke("#fff3d680", 18 - 2 * i);
      }
    });
  }

  #add(ms: number, draw: Effect["draw"]): void {
    if (!document.hidden) this.#effects.push({ since: performance.now(), ms, draw });
  }

  #floor(eye: Point, reach: number): void {
    const pen = this.#pen;
    pen.fillStyle = "#262038";
    pen.fillRect(eye.x - reach, eye.y - reach, 2 * reach, 2 * reach);
    for (let row = Math.floor((eye.y - reach) / stone); row * stone < eye.y + reach; row++) {
      for (let column = Math.floor((eye.x - reach) / stone) - 1; column * stone < eye.x + reach; column++) {
        const [x, y, shade] = [(column + (row & 1) / 2) * stone, row * stone, noise(column, row)];
        pen.fillStyle = `hsl(256 22% ${21 + 5 * shade}%)`;
        pen.beginPath();
        pen.roundRect(x + 2, y + 2, stone - 4, stone - 4, 9);
        pen.fill();
        if (shade > 0.88) for (const i of [0, 1, 2]) this.#oval(x + 18 + 9 * i, y + 42 - 7 * (i & 1), 5, 3, "#3f6b5e");
      }
    }
  }

  #rocks(): void {
    const pen = this.#pen;
    for (const [lift, fill, edge] of [[-10, "#0004", "#0000"], [0, "#2b2547", "#2b2547"], [10, "#2b2547", "#2b2547"], [20, "#574e85", "#574e85"]] as const) {
      for (const { points } of this.#view.walls?.list ?? []) {
        pen.beginPath();
        for (const [x, y] of points) pen.lineTo(x, y - lift);
        pen.closePath();
        this.#stroke(edge, 8);
        pen.fillStyle = fill;
        pen.fill();
      }
    }
  }

  /** All is rock outside the map. */
  #beyond(reach: number): void {
    const [left, top, right, bottom] = this.#view.bounds;
    this.#pen.beginPath();
    this.#pen.rect(left, top, right - left, bottom - top - 20);
    this.#pen.rect(left - reach, top - reach, right - left + 2 * reach, bottom - top + 2 * reach);
    this.#pen.fillStyle = "#574e85";
    this.#pen.fill("evenodd");
  }

  #hero({ x, y, slot }: smooth.Entity, { name, health }: Hero, now: number): void {
    const cloak = cloaks[(slot - 1) % cloaks.length] as string;
    const head = y - 20 + 1.5 * Math.sin(now / 200 + slot);
    this.#oval(x, y + 16, 21, 8, "#0006");
    this.#oval(x, y + 2, 17, 18, cloak);
    this.#oval(x, head, 16, 15, cloak);
    this.#oval(x, head + 2, 11.5, 10, "#ffe2c0");
    for (const side of [-4.5, 4.5]) this.#oval(x + side, head + 2, 1.8, 2.8, "#241b35");
    this.#pen.beginPath();
    this.#pen.moveTo(x + 19, y + 6);
    this.#pen.lineTo(x + 31, y - 24);
    this.#stroke("#e6ecff", 4);
    this.#oval(x + 20, y + 4, 5, 5, "#ffd257");
    this.#bar(x, y - 46, health / 100, "#ff7d8c");
    this.#text(name, x, y + 42, 13, "#efe9ff");
  }

  #slime({ id, x, y }: smooth.Entity, { health, fullHealth }: Slime, watched: Point, now: number): void {
    const squash = 2.5 * Math.sin(now / 130 + id);
    const gaze = Math.atan2(watched.y - y, watched.x - x);
    this.#oval(x, y + 16, 25, 8, "#0006");
    this.#oval(x, y + squash, 24 + squash, 20 - squash, "#46b369");
    this.#oval(x, y - 3 + squash, 21 + squash, 16 - squash, "#7ee081");
    this.#oval(x - 10, y - 12 + 2 * squash, 5, 3, "#fff9");
    for (const side of [-7, 7]) {
      this.#oval(x + side, y - 1 + squash, 5, 6, "#fff");
      this.#oval(x + side + 2 * Math.cos(gaze), y - 1 + squash + 2 * Math.sin(gaze), 2.6, 3, "#17301f");
    }
    if (health < fullHealth) this.#bar(x, y - 32, health / fullHealth, "#7ee081");
  }

  #coin({ id, x, y }: smooth.Entity, now: number): void {
    const [width, lift] = [2 + 9 * Math.abs(Math.cos(now / 280 + id)), 3 * Math.sin(now / 240 + id)];
    this.#oval(x, y + 14, 9, 3.5, "#0006");
    this.#oval(x, y - 4 + lift, width, 11, "#e09b24");
    this.#oval(x, y - 4 + lift, width * 0.7, 8, "#ffd257");
  }

  #torchlight({ x, y }: Point, reach: number, now: number): void {
    const light = this.#pen.createRadialGradient(x, y, 30, x, y, 1.2 * reach + 8 * Math.sin(now / 170));
    light.addColorStop(0, "#ffb45a26");
    light.addColorStop(0.4, "#40203018");
    light.addColorStop(1, "#0d0b18e0");
    this.#pen.fillStyle = light;
    this.#pen.fillRect(x - reach, y - reach, 2 * reach, 2 * reach);
  }

  #bar(x: number, y: number, share: number, colour: string): void {
    for (const [length, style, width] of [[1, "#0d0b18", 8], [Math.min(Math.max(share, 0), 1), colour, 4]] as const) {
      this.#pen.beginPath();
      this.#pen.moveTo(x - 18, y);
      this.#pen.lineTo(x - 18 + 36 * length, y);
      this.#stroke(style, width);
    }
  }

  #text(text: string, x: number, y: number, size: number, colour: string): void {
    this.#pen.font = `700 ${size}px system-ui, sans-serif`;
    this.#pen.fillStyle = colour;
    this.#pen.fillText(text, x, y);
  }

  #oval(x: number, y: number, radiusX: number, radiusY: number, colour: string): void {
    this.#pen.beginPath();
    this.#pen.ellipse(x, y, radiusX, radiusY, 0, 0, turn);
    this.#pen.fillStyle = colour;
    this.#pen.fill();
  }

  #stroke(style: string, width: number): void {
    this.#pen.strokeStyle = style;
    this.#pen.lineWidth = width;
    this.#pen.stroke();
  }
}
