# A run puts its language in place of LANGUAGE, so that all three share a server.
LANGUAGE-yard:
  preset: casual
  tick_rate: 20
  zone: LANGUAGE-yard
  durable: true
  characters: true
  tags: { road: LANGUAGE-field, detour: LANGUAGE-closed }
  world: { map: yard, max_speed: 1000, hits: attacker, hit_range: 400, record: true }

LANGUAGE-field:
  preset: LANGUAGE-yard
  zone: LANGUAGE-field

LANGUAGE-closed:
  preset: LANGUAGE-yard
  zone: LANGUAGE-closed
  tags: { closed: "for repairs" }

# It has no world, and is for the workers alone.
LANGUAGE-table:
  preset: moba
  min_players: 1
  game: cases-LANGUAGE

# The workers' referee ends it at once.
LANGUAGE-duel:
  preset: moba
  min_players: 1
  referee: LANGUAGE-judge
