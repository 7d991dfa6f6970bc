// What a Colyseus room does to give every player a nine-grid view.
import { Encoder, StateView } from "@colyseus/schema";

Encoder.BUFFER_SIZE = 1 << 20; // So that no tick has to grow it.

export class World {
  constructor(layout, { cellSize, cellsAcross, filtered }) {
    this.filtered = filtered;
    this.layout = layout;
    this.cellSize = cellSize;
    this.stride = cellsAcross + 2; // With a border of empty cells, every cell has eight neighbours.
    this.cells = Array.from({ length: this.stride ** 2 }, () => []);
    this.around = [-1, 0, 1].flatMap((row) => [-1, 0, 1].map((column) => row * this.stride + column));
    this.state = new layout.State();
    this.players = [];
  }

  hides(viewer, other) {
    return this.filtered && viewer % 2 === 1 && other % 10 === 0;
  }

  join() {
    const id = this.players.length;
    const player = { id, entity: new this.layout.Entity(), view: new StateView(), column: -9, row: -9 };
    this.layout.add(this.state.entities, id, player.entity);
    player.view.add(player.entity);
    this.players.push(player);
    return player;
  }

  /** Touches views only when the player changes cell, and then only those that change. */
  move(player, x, y) {
    this.layout.write(player.entity, x, y);
    const column = Math.floor(x / this.cellSize) + 1;
    const row = Math.floor(y / this.cellSize) + 1;
    if (column === player.column && row === player.row) return;
    if (player.row > 0) {
      const cell = this.cells[player.row * this.stride + player.column];
      cell.splice(cell.indexOf(player), 1);
      this.eachSeenOnlyFrom(player.column, player.row, column, row, (other) => {
        if (!this.hides(player.id, other.id)) player.view.remove(other.entity);
        if (!this.hides(other.id, player.id)) other.view.remove(player.entity);
      });
    }
    this.eachSeenOnlyFrom(column, row, player.column, player.row, (other) => {
      if (!this.hides(player.id, other.id)) player.view.add(other.entity);
      if (!this.hides(other.id, player.id)) other.view.add(player.entity);
    });
    player.column = column;
    player.row = row;
    this.cells[row * this.stride + column].push(player);
  }

  eachSeenOnlyFrom(column, row, otherColumn, otherRow, visit) {
    for (const offset of this.around) {
      for (const player of this.cells[row * this.stride + column + offset]) {
        if (Math.abs(player.column - otherColumn) > 1 || Math.abs(player.row - otherRow) > 1) visit(player);
      }
    }
  }
}
