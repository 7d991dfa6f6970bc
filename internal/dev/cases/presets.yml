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

# It soon sleeps and expires, and then writes to the inn.
LANGUAGE-hut:
  preset: LANGUAGE-yard
  zone: LANGUAGE-hut
  tags: { heir: LANGUAGE-inn }
  rejoin_sec: 0
  empty_timeout_sec: 1
  expire_sec: 1

LANGUAGE-inn:
  preset: LANGUAGE-yard
  zone: LANGUAGE-inn

LANGUAGE-track:
  preset: LANGUAGE-yard
  zone: LANGUAGE-track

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
