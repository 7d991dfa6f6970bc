import type { smooth } from "douki";

type Point = smooth.Point;

/** A finer grid than this would only grey the floor. */
const minCellPixels = 4;

export const ink = {
  text: "#e8ecf4",
  faint: "#232c40",
  wall: "#475569",
  floor: "#0d1220",
  accent: "#5eead4",
  danger: "#fb7185",
};

/** Each slot's hue is far from those before it, and clear of the monsters' red. */
export function colourOf(slot: number): string {
  return `hsl(${25 + ((145 + (slot - 1) * 180.3) % 292)} 90% 72%)`;
}

/** A canvas that shows a field. Positions are in the game's units; sizes of dots, lines and text in pixels. */
export class Surface {
  readonly canvas: HTMLCanvasElement;
  readonly #pen: CanvasRenderingContext2D;
  #scale = 1;
  #origin: Point = { x: 0, y: 0 };

  constructor(canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("this browser cannot draw on a canvas");
    this.canvas = canvas;
    this.#pen = pen;
  }

  /** Starts a frame of a field that has a `size` and its top left at `origin`, with a grid line every `cell`. */
  begin(size: Point, cell: number, origin: Point = { x: 0, y: 0 }): void {
    const { canvas } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round((width * size.y) / size.x);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#scale = canvas.clientWidth / size.x;
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#origin = origin;
    const end = { x: origin.x + size.x, y: origin.y + size.y };
    this.box(origin, end, ink.floor);
    if (cell * this.#scale < minCellPixels) return;
    const first = (from: number) => (Math.floor(from / cell) + 1) * cell;
    for (let x = first(origin.x); x < end.x; x += cell)
      this.line({ x, y: origin.y }, { x, y: end.y }, ink.faint);
    for (let y = first(origin.y); y < end.y; y += cell)
      this.line({ x: origin.x, y }, { x: end.x, y }, ink.faint);
  }

  /** The point of the field that is under a pointer. */
  locate(event: MouseEvent): Point {
    const { left, top } = this.canvas.getBoundingClientRect();
    const { x, y } = this.#origin;
    return { x: x + (event.clientX - left) / this.#scale, y: y + (event.clientY - top) / this.#scale };
  }

  box(from: Point, to: Point, colour: string, alpha = 1): void {
    const [x, y] = this.#pixels(from);
    const [right, bottom] = this.#pixels(to);
    this.#dip(colour, alpha).fillRect(x, y, right - x, bottom - y);
  }

  polygon(corners: readonly (readonly [number, number])[], colour: string): void {
    const pen = this.#dip(colour, 1);
    for (const [x, y] of corners) pen.lineTo(...this.#pixels({ x, y }));
    pen.fill();
  }

  line(from: Point, to: Point, colour: string, alpha = 1, width = 1): void {
    const pen = this.#dip(colour, alpha);
    pen.lineWidth = width;
    pen.moveTo(...this.#pixels(from));
    pen.lineTo(...this.#pixels(to));
    pen.stroke();
  }

  dot(at: Point, radius: number, colour: string, alpha = 1): void {
    const pen = this.#dip(colour, alpha);
    pen.arc(...this.#pixels(at), radius, 0, 2 * Math.PI);
    pen.fill();
  }

  /** A circle's outline, or a share of it, clockwise from the top. */
  ring(at: Point, radius: number, colour: string, alpha = 1, share = 1): void {
    const pen = this.#dip(colour, alpha);
    pen.lineWidth = 2;
    pen.arc(...this.#pixels(at), radius, -Math.PI / 2, (2 * share - 0.5) * Math.PI);
    pen.stroke();
  }

  /** A pennant on a pole that stands at a point. */
  flag(at: Point, colour: string): void {
    const pen = this.#dip(colour, 1);
    const [x, y] = this.#pixels(at);
    pen.moveTo(x, y - 20);
    pen.lineTo(x + 14, y - 15);
    pen.lineTo(x, y - 10);
    pen.fill();
    this.#dip(ink.text, 1).fillRect(x - 1, y - 20, 2, 20);
  }

  /** Text, centred so many pixels above a point. */
  label(text: string, at: Point, above: number, colour: string, alpha = 1): void {
    const pen = this.#dip(colour, alpha);
    const [x, y] = this.#pixels(at);
    pen.font = "600 11px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.lineWidth = 3;
    pen.lineJoin = "round";
    pen.strokeStyle = ink.floor;
    // The name of something at the top edge stays on the canvas.
    const baseline = y < 0 ? y - above : Math.max(y - above, 11);
    pen.strokeText(text, x, baseline);
    pen.fillText(text, x, baseline);
  }

  #pixels({ x, y }: Point): [number, number] {
    return [(x - this.#origin.x) * this.#scale, (y - this.#origin.y) * this.#scale];
  }

  #dip(colour: string, alpha: number): CanvasRenderingContext2D {
    const pen = this.#pen;
    pen.fillStyle = pen.strokeStyle = colour;
    pen.globalAlpha = alpha;
    pen.beginPath();
    return pen;
  }
}
