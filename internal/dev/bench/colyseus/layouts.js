// The ways to lay the world out in @colyseus/schema without losing a unit of precision.
// The comparison takes the smallest for bytes and the fastest for time.
import { schema, t } from "@colyseus/schema";

const positions = {
  "two uint16": {
    fields: () => ({ x: t.uint16(), y: t.uint16() }),
    write(entity, x, y) {
      entity.x = x;
      entity.y = y;
    },
    read: (entity) => [entity.x, entity.y],
  },
  "one uint32": {
    fields: () => ({ xy: t.uint32() }),
    write(entity, x, y) {
      entity.xy = x * 0x10000 + y;
    },
    read: (entity) => [entity.xy >>> 16, entity.xy & 0xffff],
  },
};

const collections = {
  map: {
    fields: () => ({}),
    type: (Entity) => t.map(Entity),
    add: (entities, id, entity) => entities.set(id.toString(36), entity),
    list: (entities) => Array.from(entities.entries(), ([key, entity]) => [Number.parseInt(key, 36), entity]),
  },
  set: {
    fields: () => ({ id: t.uint16() }),
    type: (Entity) => t.set(Entity),
    add(entities, id, entity) {
      entity.id = id;
      entities.add(entity);
    },
    list: (entities) => Array.from(entities.values(), (entity) => [entity.id, entity]),
  },
};

// The fields of stats/game.proto, each in the narrowest type that holds its values.
const stats = () => ({ health: t.uint16(), mana: t.uint16(), level: t.uint8(), score: t.uint16() });
export const statNames = Object.keys(stats());

/** Sets a field by its plain name, as a game would, since Node is slower with a computed one. */
export function setStat(entity, field, value) {
  if (field === 0) entity.health = value;
  else if (field === 1) entity.mana = value;
  else if (field === 2) entity.level = value;
  else entity.score = value;
}

/** Takes a name such as "map, two uint16". */
export function layoutNamed(name, hasStats = false) {
  const [collectionName, positionName] = name.split(", ");
  const collection = collections[collectionName];
  const position = positions[positionName];
  const Entity = schema({ ...collection.fields(), ...position.fields(), ...(hasStats && stats()) }, "Entity");
  const State = schema({ entities: collection.type(Entity).view() }, "State");
  return { Entity, State, add: collection.add, list: collection.list, write: position.write, read: position.read };
}
