// node server.js SETTINGS
// Serves W from a whole Colyseus server, and prints its address. A move is x and y, each a little-endian uint16.
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { layoutNamed } from "./layouts.js";
import { World } from "./world.js";

const settings = JSON.parse(process.argv[2]);
const move = 1;

class WorldRoom extends Room {
  onCreate() {
    this.world = new World(layoutNamed(settings.layout), settings);
    this.state = this.world.state;
    this.patchRate = 1000 / settings.tickRate;
    this.onMessageBytes(move, (client, bytes) => this.place(client, bytes.readUInt16LE(0), bytes.readUInt16LE(2)));
  }

  onJoin(client, { x, y }) {
    client.userData = this.world.join();
    client.view = client.userData.view;
    this.place(client, x, y);
  }

  place(client, x, y) {
    if (Math.max(x, y) < settings.cellSize * settings.cellsAcross) this.world.move(client.userData, x, y);
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("world", WorldRoom);
await server.listen(0, "127.0.0.1");
console.log(`127.0.0.1:${transport.server.address().port}`);
