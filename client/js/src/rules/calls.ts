import { base64Decode } from "@bufbuild/protobuf/wire";
import { type AnyEntity, type Entity, Player } from "./entity.js";
import type { Game } from "./game.js";
import { fromJSON, type Mirror, typeOf } from "./mirror.js";
import type { Definition, Payment, Rules, Shot } from "./rules.js";
import { type Call, Hook } from "./worker_pb.js";

/** Each property that rules may have, and the hook that tells the server of it. */
const hooks: Record<keyof Rules<Game>, Hook | undefined> = {
  start: Hook.START,
  tick: Hook.TICK,
  joined: Hook.JOINED,
  left: Hook.LEFT,
  command: Hook.COMMAND,
  arrived: Hook.ARRIVED,
  unreachable: Hook.UNREACHABLE,
  enteredArea: Hook.ENTERED_AREA,
  leftArea: Hook.LEFT_AREA,
  touched: Hook.TOUCHED,
  sight: Hook.SIGHT,
  allowFire: Hook.ALLOW_FIRE,
  allowShot: Hook.ALLOW_SHOT,
  hit: Hook.HIT,
  allowEvent: Hook.ALLOW_EVENT,
  allowState: Hook.ALLOW_STATE,
  admit: Hook.ADMIT,
  posted: Hook.POSTED,
  stopped: Hook.STOPPED,
  ended: Hook.ENDED,
  migrate: Hook.MIGRATE,
  mailed: Hook.MAILED,
  charged: Hook.CHARGED,
  refused: Hook.REFUSED,
  returned: Hook.RETURNED,
  expired: Hook.EXPIRED,
  commands: undefined,
  timers: undefined,
  work: undefined,
  referee: undefined,
};

/** Gives the hooks that rules have. It throws for one that would never be called, since a worker checks no types. */
export function hooksOf({ game, rules }: Definition): Hook[] {
  const strays = (given: object, known: object) => Object.keys(given).filter((k) => !Object.hasOwn(known, k));
  for (const name of strays(rules, hooks))
    throw new TypeError(`${name} is not a hook; the hooks are ${Object.keys(hooks).join(", ")}`);
  for (const name of strays(rules.commands ?? {}, game.commands))
    throw new TypeError(`commands.${name} is not an rpc of game.proto`);
  for (const name of strays(game.commands, rules.commands ?? {}))
    throw new TypeError(
      `game.proto has the rpc ${game.commands[name]?.name}, so the rules need commands.${name}`,
    );
  return Object.entries(hooks).flatMap(([name, hook]) =>
    hook && rules[name as keyof typeof hooks] ? hook : [],
  );
}

/** Puts a call to the rules, and gives what they return: a veto's answer, or the bytes of a reply. */
export function perform(mirror: Mirror, call: Call): unknown {
  const { rules, game } = mirror.definition;
  const m = mirror.match;
  if (call.hook === Hook.TICK) return rules.tick?.(m);

  const find = (id: number) => mirror.entities.get(id) ?? mirror.departed.get(id);
  const [entity, other] = [find(call.entity), find(call.other)] as [AnyEntity<Game>, AnyEntity<Game>];
  if ((call.entity && !entity) || (call.other && !other)) return undefined;
  const player = entity as Player<Game>;
  const areHere = !entity?.isGone && !other?.isGone;
  const area = () => mirror.map.objects.find(({ id }) => id === call.area) as never;
  switch (call.hook) {
    case Hook.START:
      return rules.start?.(m);
    case Hook.JOINED:
      return rules.joined?.(m, player);
    case Hook.LEFT:
      return rules.left?.(m, player);
    case Hook.COMMAND:
      return call.name
        ? command(mirror, player, call)
        : present(rules.command, "command")(m, player, call.data);
    case Hook.TIMER:
      return present(rules.timers?.[call.name], `the timer ${call.name}`)(m, fromJSON(call.data) as never);
    case Hook.WORKED:
      return worked(mirror, call);
    case Hook.ARRIVED:
      return areHere && rules.arrived?.(m, entity);
    case Hook.UNREACHABLE:
      return areHere && rules.unreachable?.(m, entity);
    case Hook.ENTERED_AREA:
      return areHere && rules.enteredArea?.(m, entity, area());
    case Hook.LEFT_AREA:
      return rules.leftArea?.(m, entity, area());
    case Hook.TOUCHED:
      if (other instanceof Player && !((entity as Entity<Game>) instanceof Player))
        return areHere && rules.touched?.(m, other, entity);
      return areHere && rules.touched?.(m, entity, other);
    case Hook.SIGHT:
      return rules.sight?.(m, player, other, call.sees);
    case Hook.HIT:
      return rules.hit?.(m, entity, other);
    case Hook.ALLOW_FIRE:
      return rules.allowFire?.(m, shotOf(call, entity, other, find));
    case Hook.ALLOW_SHOT:
      return areHere && rules.allowShot?.(m, shotOf(call, entity, other, find));
    case Hook.ALLOW_EVENT:
      return areHere && rules.allowEvent?.(m, player, call.data);
    case Hook.ALLOW_STATE:
      return areHere && rules.allowState?.(m, player, typeOf(game.kinds[game.player]).decode(call.data));
    case Hook.POSTED:
      return rules.posted?.(m, call.data);
    case Hook.STOPPED: {
      const { reason, resumable, rolled_back: rolledBack } = fromJSON(call.data);
      return rules.stopped?.(m, { reason, resumable, rolledBack });
    }
    case Hook.MAILED:
      return present(rules.mailed, "mailed")(m, player, base64Decode(fromJSON(call.data).data ?? ""));
    case Hook.CHARGED:
      return present(rules.charged, "charged")(m, player, paymentOf(call));
    case Hook.REFUSED:
      return rules.refused?.(m, player, paymentOf(call));
    case Hook.RETURNED:
      return rules.returned?.(m, player, fromJSON(call.data));
    case Hook.EXPIRED:
      return rules.expired?.(m);
  }
  return undefined;
}

/** A call may be for a hook that an earlier version of the rules had. */
export function present<T>(hook: T | undefined, name: string): T {
  if (!hook) throw new TypeError(`these rules lack ${name}`);
  return hook;
}

/** What an async hook did after its first `await` could be neither sent nor undone. */
export function synchronous<T>(returned: T): T {
  if (!(returned instanceof Promise)) return returned;
  returned.catch(() => {});
  throw new TypeError("this hook is async, and must not be; use m.work for what is slow");
}

function command(mirror: Mirror, player: Player<Game>, call: Call): Uint8Array {
  const { rules, game } = mirror.definition;
  const found = Object.entries(game.commands).find(([, { name }]) => name === call.name);
  const [name, { request, reply }] = present(found, `the command ${call.name}`);
  const returned = rules.commands?.[name]?.(mirror.match, player, request.decode(call.data));
  return typeOf(reply).encode((synchronous(returned) ?? {}) as never);
}

function worked(mirror: Mirror, call: Call): unknown {
  const work = present(mirror.definition.rules.work?.[call.name], `the work ${call.name}`);
  const given = fromJSON(call.data);
  if (!call.error) return work.done?.(mirror.match, given.result as never, given.data as never);
  if (!work.failed) throw new Error(call.error);
  return work.failed(mirror.match, new Error(call.error), given as never);
}

function paymentOf(call: Call): Payment {
  const { user_id: userId, amounts, note = "", refusal } = fromJSON(call.data);
  return { userId, amounts, note, refusal };
}

function shotOf(
  { shot, data }: Call,
  attacker: AnyEntity<Game>,
  victim: AnyEntity<Game>,
  find: (id: number) => Entity<Game> | undefined,
): Shot<Game> {
  const point = ([x = 0, y = 0, z = 0]: number[] = []) => ({ x, y, z });
  return {
    attacker,
    victim,
    data,
    miss: shot?.miss ?? "",
    tick: shot?.tick ?? 0,
    aim: point(shot?.aim),
    attackerAt: point(shot?.attacker),
    victimAt: point(shot?.victim),
    impact: shot?.impact.length ? { ...point(shot.impact), entity: find(shot.struck) as never } : undefined,
  };
}
