import { init, NavMeshQuery } from "recast-navigation";
import { generateSoloNavMesh } from "recast-navigation/generators";

export const wallOf = ([left, top, right, bottom]) => ({
  points: [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ],
});

// Each side gives a function from a journey to its path, and one that reads a point of that as [x, y].
const sides = {
  douki({ Walls }, terrain) {
    const walls = new Walls(terrain.Walls.map(wallOf)).within([0, 0, terrain.Side, terrain.Side]);
    const radius = terrain.Radius;
    walls.prepare({ x: 0, y: 0, radius });
    return [
      ([from, to]) => walls.path({ x: from.X, y: from.Y, radius }, { x: to.X, y: to.Y }).points,
      (p) => [p.x, p.y],
    ];
  },

  // A cell is a third of the radius, as Recast's manual advises, and it drops one cell at a floor's edge by itself.
  // One tile and edges of any length make its mesh with the fewest polygons.
  rival(_, terrain) {
    const metre = 32;
    const positions = terrain.Floors.flatMap(([left, top, right, bottom]) =>
      [left, 0, top, left, 0, bottom, right, 0, bottom, right, 0, top].map((n) => n / metre),
    );
    const indices = terrain.Floors.flatMap((_, i) => [0, 1, 2, 0, 2, 3].map((n) => 4 * i + n));
    const config = { cs: terrain.Radius / 3 / metre, walkableRadius: 2, maxEdgeLen: 0 };
    const { navMesh, error } = generateSoloNavMesh(positions, indices, config);
    if (!navMesh) throw new Error(error);
    const query = new NavMeshQuery(navMesh, { maxNodes: 8192 });
    const place = ({ X, Y }) => ({ x: X / metre, y: 0, z: Y / metre });
    return [
      ([from, to]) => query.computePath(place(from), place(to)).path,
      (p) => [p.x * metre, p.z * metre],
    ];
  },
};

/** Its quality is the mean length of a path. */
export async function measure(side, kit, time, terrains) {
  await init();
  return terrains.map((terrain) => {
    const began = performance.now();
    const [find, read] = sides[side](kit, terrain);
    const prepareMs = performance.now() - began;
    let sum = 0;
    for (const journey of terrain.Journeys) {
      let [x, y] = [journey[0].X, journey[0].Y];
      for (const [nextX, nextY] of find(journey).map(read)) {
        [sum, x, y] = [sum + Math.hypot(nextX - x, nextY - y), nextX, nextY];
      }
      if (Math.hypot(journey[1].X - x, journey[1].Y - y) > terrain.Radius) {
        throw new Error(`${side} does not arrive in the ${terrain.Name}: ${JSON.stringify(journey)}`);
      }
    }
    return {
      microseconds: time(() => terrain.Journeys.map(find).length),
      quality: sum / terrain.Journeys.length,
      prepareMs,
    };
  });
}
