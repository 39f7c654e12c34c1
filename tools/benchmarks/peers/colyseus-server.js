// Colyseus with plain messages and no synchronised state, its fastest way to play.
// node colyseus-server.js PORT

import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { deal, discard, draw, isOver } from "./game.js";

class Cards extends Room {
  maxClients = 2;
  patchRate = null;
  turn = 0;

  onCreate() {
    this.onMessage("start", () => this.deal());
    this.onMessage("draw", (client) => {
      const seat = this.turn;
      const card = client === this.clients[seat] ? draw(this.table, seat) : undefined;
      if (card === undefined) return client.send("refused");
      client.send("drew", { seat, card });
      this.clients[1 - seat].send("drew", { seat });
    });
    this.onMessage("discard", (client, card) => {
      const seat = this.turn;
      if (client !== this.clients[seat] || !discard(this.table, seat, card)) {
        return client.send("refused");
      }
      const over = isOver(this.table);
      this.turn = 1 - seat;
      this.broadcast("discarded", { seat, card, over });
      if (over) this.deal();
    });
  }

  deal() {
    this.table = deal();
    this.clients.forEach((client, seat) => {
      client.send("dealt", { seat, hand: this.table.hands[seat], turn: this.turn });
    });
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("cards", Cards);
await server.listen(Number(process.argv[2]), "127.0.0.1");
console.log("ready");
