// boardgame.io with its default in-memory store.  node boardgame-server.js PORT

import { createRequire } from "node:module";
import { deal, discard, draw, isOver } from "./game.js";

// The package has no entry points for ES modules.
const require = createRequire(import.meta.url);
const { INVALID_MOVE } = require("boardgame.io/core");
const { Server } = require("boardgame.io/server");

const cards = {
  name: "cards",
  disableUndo: true,
  setup: deal,
  playerView: ({ G, playerID }) => ({ hand: G.hands[playerID], top: G.discards.at(-1) }),
  moves: {
    draw: ({ G, playerID }) => (draw(G, playerID) === undefined ? INVALID_MOVE : undefined),
    discard: ({ G, playerID, events }, card) => {
      if (!discard(G, playerID, card)) return INVALID_MOVE;
      if (isOver(G)) Object.assign(G, deal());
      events.endTurn();
    },
  },
};

const server = Server({ games: [cards], origins: false });
// `run` takes no host, and would listen on every interface.
const listen = server.app.listen;
server.app.listen = (port, ready) => listen.call(server.app, port, "127.0.0.1", ready);
await server.run(Number(process.argv[2]));
console.log("ready");
