local nk = require("nakama")

nk.register_rpc(function(context, payload)
  local label = nk.json_encode({ preset = "moba", tags = { made_by = "lua" } })
  return nk.json_encode({ match_id = nk.match_create("douki", { label = label }) })
end, "arena_from_lua")

nk.register_rpc(function(context, payload)
  return nk.json_encode({ match_id = nk.match_create("douki", { label = payload }) })
end, "any_from_lua")
