/** What each preset shows. */
export const presets = {
  hybrid: "A world and lockstep in one match: you move yourself on the grid, and command an army in turns.",
  rts: "Strict lockstep: no turn goes out until every player's input is in, so the slowest sets the pace.",
  moba: "Optimistic lockstep: turns go out on the clock, and a late input moves to a later turn.",
  fps: "You move yourself and claim your own hits. The server checks your speed and the range.",
  mmo: "You send only a direction. The server moves everyone, and your client predicts the result.",
  casual: "The server moves everyone, and judges each shot by rewinding to what the shooter saw.",
};

export type Preset = keyof typeof presets;

export function isPreset(name: string): name is Preset {
  return Object.hasOwn(presets, name);
}

export const hasLockstep = (preset: Preset) => ["hybrid", "rts", "moba"].includes(preset);
export const hasWorld = (preset: Preset) => !["rts", "moba"].includes(preset);

/** A field's width over its height: two fields share the page, and one has it all. */
export const aspectOf = (preset: Preset) => (preset === "hybrid" ? 1 : 11 / 6);

/** The preset, fitted to the page. Tabs that ask douki_find for an equal config meet in one match. */
export function configOf(preset: Preset, room: string) {
  const cell = 400;
  const world = {
    cell_size: cell,
    bounds: [0, 0, Math.round(6 * cell * aspectOf(preset)) - 1, 6 * cell - 1],
    rewind_ms: 600,
  };
  return {
    preset,
    tags: { playground: room },
    min_players: 1,
    late_join: true,
    rejoin_sec: 20,
    empty_timeout_sec: 20,
    ...(hasLockstep(preset) && { lockstep: { snapshot_turns: 50 }, referee: "playground" }),
    ...(preset === "hybrid" && { world: { ...world, record: true } }),
    ...(!hasLockstep(preset) && { game: "playground", world: { ...world, map: "playground" } }),
  };
}
