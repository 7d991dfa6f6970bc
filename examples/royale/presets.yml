royale:
  preset: mmo
  game: royale
  tick_rate: 20
  min_players: 6
  max_players: 6
  late_join: false
  max_spectators: 20
  world:
    map: island
    bounds: [0, 0, 3200, 3200]
    cell_size: 600
    spawns: [[200, 200], [300, 200], [3000, 200], [2900, 200], [1600, 3000], [1700, 3000]]
    hits: server
    hit_range: 700
    hit_radius: 30
    follow_delay_ms: 2000
    record: true
