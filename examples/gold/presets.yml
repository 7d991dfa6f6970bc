town:
  preset: mmo
  game: gold
  zone: town
  durable: true
  characters: true
  tags: { road: mine }
  world:
    bounds: [0, 0, 2000, 2000]
    spawns: [[1000, 1000]]

mine:
  preset: town
  zone: mine
  tags: { road: town }

dungeon:
  preset: town
  zone: dungeon
  max_players: 2
  expire_sec: 600
  tags: { road: town }
