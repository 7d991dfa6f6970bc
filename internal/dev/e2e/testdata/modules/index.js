function arena(ctx, logger, nk, payload) {
  const label = JSON.stringify({ preset: "moba", tags: { made_by: "javascript" } });
  return JSON.stringify({ match_id: nk.matchCreate("douki", { label }) });
}

function InitModule(ctx, logger, nk, initializer) {
  initializer.registerRpc("arena_from_javascript", arena);
}
