# For DOUKI_PRESETS. With it, clients can ask for the game but cannot change its settings.
ballbattle:
  preset: mmo
  game: ballbattle
  max_players: 50
  world:
    bounds: [0, 0, 5000, 5000]
