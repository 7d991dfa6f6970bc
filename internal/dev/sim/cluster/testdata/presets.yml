town:
  preset: mmo
  game: gold
  zone: town
  durable: true
  tick_rate: 10
  world: { record: true }

# The mine sleeps whenever it can.
mine:
  preset: town
  zone: mine
  empty_timeout_sec: 1

# The rules end the cave, which lets its characters go.
cave:
  preset: town
  zone: cave
