duel:
  preset: moba
  tick_rate: 30
  min_players: 2
  max_players: 2
  teams: 2
  wait_ready: true
  lobby_timeout_sec: 30
  private: true
  durable: true
  referee: duel
  rating: duels
  leaderboard: true
