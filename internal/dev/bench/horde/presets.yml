horde-LANGUAGE:
  preset: mmo
  tick_rate: 20
  max_players: 4
  world:
    bounds: [0, 0, 1999, 1999]
    cell_size: 2000
    max_speed: 300
