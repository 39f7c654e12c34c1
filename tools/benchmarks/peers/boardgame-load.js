// Players for boardgame-server.js. They write socket.io's packets themselves: the library's client
// would run the game a second time, and make the load generator the limit.

import { once } from "node:events";
import WebSocket from "ws";
import { mustDiscard } from "./game.js";
import { measure } from "./measure.js";

const [OPEN, PING, PONG, CONNECT, EVENT] = ["0", "2", "3", "40/cards,", "42/cards,"];

async function post(address, path, body) {
  const response = await fetch(`http://${address}/games/cards/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  return response.json();
}

async function seat(address, matchID, playerID, tally) {
  const joined = await post(address, `${matchID}/join`, { playerID, playerName: playerID });
  const credentials = joined.playerCredentials;
  const socket = new WebSocket(`ws://${address}/socket.io/?EIO=4&transport=websocket`);
  const emit = (...event) => socket.send(EVENT + JSON.stringify(event));
  let state;
  let sentAt = 0;

  function move() {
    if (state.ctx.currentPlayer !== playerID) return;
    const { hand } = state.G;
    const [type, args] = mustDiscard(hand) ? ["discard", [hand[0]]] : ["draw", []];
    const action = { type: "MAKE_MOVE", payload: { type, args, playerID, credentials } };
    sentAt = performance.now();
    emit("update", action, state._stateID, matchID, playerID);
  }

  function read(name, content) {
    if (name === "sync") {
      state = content.state;
      socket.emit("synced");
    } else if (name === "update") {
      state = content;
      if (sentAt) tally.moved(sentAt);
      else tally.seen++;
      sentAt = 0;
      move();
    }
  }

  socket.on("close", () => tally.errors++);
  socket.on("message", (data) => {
    const packet = data.toString();
    if (packet.startsWith(EVENT)) {
      const [name, , content] = JSON.parse(packet.slice(EVENT.length));
      read(name, content);
    } else if (packet.startsWith(CONNECT)) emit("sync", matchID, playerID, credentials, 2);
    else if (packet.startsWith(OPEN)) socket.send(CONNECT);
    else if (packet === PING) socket.send(PONG);
  });
  await once(socket, "synced");
  return move;
}

await measure(async (address, tally) => {
  const { matchID } = await post(address, "create", { numPlayers: 2 });
  const first = await seat(address, matchID, "0", tally);
  await seat(address, matchID, "1", tally);
  return first;
});
