import { clone, create } from "@bufbuild/protobuf";
import type { Event } from "../client/event.js";
import { View } from "../client/view.js";
import { equalBytes } from "../wire/bytes.js";
import * as wire from "../wire/douki_pb.js";

/** What a view has besides its entities. */
class Extras {
  matchState: Uint8Array = new Uint8Array();
  privateState: Uint8Array = new Uint8Array();
  following = 0;
  doors: readonly boolean[] = [];
}

/** What starts again at a keyframe. */
class Scene extends Extras {
  readonly all = new View();
  readonly cells = new Map<number, readonly [x: number, y: number]>();
  readonly listed = new Set<number>();
  nearby = false;
}

/** Turns the frames of a recording into the Worlds that one viewer had. */
export class FramePlayer {
  /** Whose view is shown, or 0 for all of the world. A keyframe must follow a change. */
  slot = 0;

  #scene = new Scene();
  #tick = 0;
  #jumped: readonly number[] = [];
  readonly #shown = new View();
  #shownExtras = new Extras();

  /** Takes the next frame, and does not change it. After it has thrown, only a keyframe can follow. */
  apply(frame: wire.Frame): void {
    if (frame.keyframe) {
      this.#scene = new Scene();
      this.#scene.all.restart(this.#own);
    }
    const scene = this.#scene;
    const world = frame.world ? clone(wire.WorldSchema, frame.world) : create(wire.WorldSchema);
    const sight = frame.sights.find(({ slot }) => slot === this.slot);
    if (sight?.nearby !== undefined) scene.listed.clear();
    for (const id of sight?.hidden ?? []) scene.listed.delete(id);
    for (const id of sight?.shown ?? []) scene.listed.add(id);
    scene.nearby = sight?.nearby ?? scene.nearby;
    scene.following = sight?.following ?? world.following ?? scene.following;
    const doors = this.slot === 0 ? frame.doors : sight?.doors;
    if (doors?.length) scene.doors = doors;
    for (let i = 0; i < frame.cells.length; i += 3) {
      const [id = 0, x = 0, y = 0] = frame.cells.slice(i, i + 3);
      scene.cells.set(id >>> 0, [x, y]);
    }
    if (sight?.privateState) world.privateState = sight.privateState;
    scene.all.apply(world);
    scene.matchState = world.matchState ?? scene.matchState;
    scene.privateState = world.privateState ?? scene.privateState;
    [this.#tick, this.#jumped] = [frame.tick, world.jumped];
  }

  /** Gives what has changed in the view since the last call, if anything has. After a cut, every move is a jump. */
  show(cut: boolean): wire.World | undefined {
    const entered = this.#scene.all.list().filter(({ id }) => this.#sees(id));
    const world = create(wire.WorldSchema, { entered });
    this.#shown.restart(0); // It then gives the difference from what it had.
    this.#shown.apply(world);
    if (!cut) world.jumped = world.jumped.filter((id) => this.#jumped.includes(id));
    const [old, { matchState, privateState, following, doors }] = [this.#shownExtras, this.#scene];
    this.#shownExtras = { matchState, privateState, following, doors };
    if (!equalBytes(old.matchState, matchState)) world.matchState = matchState;
    if (!equalBytes(old.privateState, privateState)) world.privateState = privateState;
    if (old.following !== following) world.following = following;
    doors.forEach((open, door) => {
      if (open !== old.doors[door]) (open ? world.opened : world.closed).push(door);
    });
    const lists = [world.entered, world.moved, world.left, world.changed, world.opened, world.closed];
    const hasNews = (world.matchState ?? world.privateState ?? world.following) !== undefined;
    return hasNews || lists.some((list) => list.length > 0) ? { ...world, tick: this.#tick } : undefined;
  }

  /** Those that the last `show` left in view. */
  entities(): wire.Entity[] {
    return this.#shown.list();
  }

  /** The events and verdicts of a frame that reached the view. */
  heard({ notices }: wire.Frame): Event[] {
    return notices.flatMap(({ event, verdict, slots, own }): Event[] => {
      if (this.slot === 0 ? own : !slots.includes(this.slot)) return [];
      if (event) return [{ type: "event", ...event }];
      return verdict ? [{ type: "verdict", ...verdict }] : [];
    });
  }

  /** The entity of the slot. */
  get #own(): number {
    return Math.max(0, 2 * this.slot - 1);
  }

  #sees(id: number): boolean {
    const { cells, listed, nearby } = this.#scene;
    if (this.slot === 0 || listed.has(id)) return true;
    const [eye, cell] = [cells.get(this.#own), cells.get(id)];
    return nearby && !!eye && !!cell && Math.abs(eye[0] - cell[0]) <= 1 && Math.abs(eye[1] - cell[1]) <= 1;
  }
}
