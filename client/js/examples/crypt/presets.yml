crypt:
  preset: mmo
  world:
    map: crypt
    spawns: [[100, 100]]
    hits: attacker

# A zone that is saved, with its players' characters.
deep_crypt:
  preset: crypt
  zone: deep_crypt
  durable: true
  characters: true
