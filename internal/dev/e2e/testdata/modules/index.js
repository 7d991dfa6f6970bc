function arena(ctx, logger, nk, payload) {
  const label = JSON.stringify({ preset: "moba", tags: { made_by: "javascript" } });
  return JSON.stringify({ match_id: nk.matchCreate("douki", { label }) });
}

function signal(ctx, logger, nk, payload) {
  const { match_id, data } = JSON.parse(payload);
  return nk.matchSignal(match_id, data);
}

function InitModule(ctx, logger, nk, initializer) {
  initializer.registerRpc("arena_from_javascript", arena);
  initializer.registerRpc("signal_from_javascript", signal);
}
