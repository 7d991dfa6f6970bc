treasure:
  preset: mmo
  game: treasure
  world:
    spawns: [[0, 0]]
