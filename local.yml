# Nakama's configuration for development. `make run` and docker-compose.yml both use it.
# It keeps Nakama's published keys, so it listens to this machine alone. `douki config production` writes one for real players.

# With no grace, Nakama would stop without letting matches say goodbye or save their turns.
shutdown_grace_sec: 10

logger:
  level: INFO

session:
  token_expiry_sec: 7200
  refresh_token_expiry_sec: 604800

console:
  address: 127.0.0.1

# With Douki's own connections, one node fits PostgreSQL's default of 100.
database:
  max_open_conns: 64

# Nakama's default queues lose inputs, close sockets and destroy matches well below 500 players.
socket:
  address: 127.0.0.1
  outgoing_queue_size: 1024
  # A socket that the server has closed can still send joins for this long.
  close_ack_wait_ms: 250
match:
  input_queue_size: 8192
  call_queue_size: 2048
  join_attempt_queue_size: 2048
  signal_queue_size: 128

# When this queue of joins and leaves fills, Nakama throws away all that is in it.
tracker:
  event_queue_size: 65536

# Quick matches for development. A ticket settles for its minimum of players after two intervals.
matchmaker:
  interval_sec: 1
  rev_precision: true

runtime:
  env:
    - DOUKI_DEVELOPMENT=true
    - DOUKI_CLIENT_CONFIG=any
    - DOUKI_HOOKS=matchmaker,flood_guard
    - DOUKI_PLAYGROUND=true
    # `make run` moves these two to PORT+2,
    - DOUKI_UDP_LISTEN=127.0.0.1:7352
    - DOUKI_UDP_PUBLIC=127.0.0.1:7352
    # and these to PORT+5.
    - DOUKI_WEBTRANSPORT_LISTEN=127.0.0.1:7355
    - DOUKI_WEBTRANSPORT_PUBLIC=127.0.0.1:7355
