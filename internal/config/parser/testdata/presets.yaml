duel:
  preset: rts
  max_players: 2
  durable: true
  tags: {queue: casual, map: plains}

ranked_duel:
  preset: duel
  max_spectators: 50
  lockstep:
    spectator_delay_turns: 300
  tags: {queue: ranked}

arena:
  preset: fps
  world:
    bounds: [-4000, -4000, 4000, 4000]
    spawns: [[-3000, 0], [3000, 0]]
