import rapier from "@dimforge/rapier2d-deterministic-compat";
import { wallOf } from "./paths.js";

// The circles cover half of a walled yard with pillars. Each pushes one way for a second, and then picks another.
const [count, radius, speed, rate, side] = [1000, 12, 100, 30, 1000];
const boxes = [
  [-50, -50, side + 50, 0],
  [-50, side, side + 50, side + 50],
  [-50, 0, 0, side],
  [side, 0, side + 50, side],
];
for (const x of [200, 480, 760]) for (const y of [200, 480, 760]) boxes.push([x, y, x + 40, y + 40]);

const places = [];
for (let y = 15; y < side - radius; y += 28) {
  for (let x = 15; x < side - radius; x += 31) {
    const inWall = boxes.some(
      ([l, t, r, b]) => x > l - radius && x < r + radius && y > t - radius && y < b + radius,
    );
    if (!inWall && places.length < count) places.push({ x, y });
  }
}

const sides = {
  douki({ Walls, Space }) {
    const space = new Space(new Walls(boxes.map(wallOf)), rate);
    const all = places.map(({ x, y }, id) => space.add(id, { x, y, radius, speed }));
    return {
      turn: (i, x, y) => all[i].steer(1000 * x, 1000 * y),
      step: () => space.step(),
      places: () => all,
    };
  },

  // A lasting force against damping gives the same top speed, with no call into WebAssembly for each body in each step.
  // Nor is it charged for reading the positions back.
  async rival() {
    await rapier.init();
    const [metre, damping, world] = [2 * radius, 10, new rapier.World({ x: 0, y: 0 })];
    world.timestep = 1 / rate;
    for (const [left, top, right, bottom] of boxes.map((box) => box.map((n) => n / metre / 2))) {
      world.createCollider(
        rapier.ColliderDesc.cuboid(right - left, bottom - top).setTranslation(left + right, top + bottom),
      );
    }
    const all = places.map(({ x, y }) => {
      const body = rapier.RigidBodyDesc.dynamic()
        .setTranslation(x / metre, y / metre)
        .lockRotations()
        .setLinearDamping(damping);
      return world
        .createCollider(
          rapier.ColliderDesc.ball(radius / metre)
            .setFriction(0)
            .setMass(1),
          world.createRigidBody(body),
        )
        .parent();
    });
    const force = (damping * speed) / metre;
    return {
      turn(i, x, y) {
        all[i].resetForces(false);
        all[i].addForce({ x: force * x, y: force * y }, true);
      },
      step: () => world.step(),
      places: () => all.map((body) => body.translation()).map(({ x, y }) => ({ x: x * metre, y: y * metre })),
    };
  },
};

/** Its quality is how far a circle ends up inside others, on average. */
export async function measure(side, kit, time) {
  const began = performance.now();
  const yard = await sides[side](kit);
  const prepareMs = performance.now() - began;
  let turns = 0;
  const microseconds = time(() => {
    for (let step = 0; step < rate; step++) {
      for (let i = step; i < count; i += rate) {
        const angle = ++turns * turns * 2.4;
        yard.turn(i, Math.cos(angle), Math.sin(angle));
      }
      yard.step();
    }
    return rate;
  });
  const ends = yard.places();
  const depths = ends.flatMap((a, i) =>
    ends.slice(0, i).map((b) => Math.max(0, 2 * radius - Math.hypot(a.x - b.x, a.y - b.y))),
  );
  if (ends.length !== count) throw new Error(`the yard holds ${ends.length} circles`);
  return [{ microseconds, quality: (2 * depths.reduce((a, b) => a + b)) / count, prepareMs }];
}
