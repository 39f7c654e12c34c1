// Players for colyseus-server.js.

import { Client } from "@colyseus/sdk";
import { mustDiscard } from "./game.js";
import { measure } from "./measure.js";

function play(room, tally) {
  let seat;
  let hand;
  let sentAt;

  function move() {
    sentAt = performance.now();
    if (mustDiscard(hand)) room.send("discard", hand.shift());
    else room.send("draw");
  }

  room.onMessage("dealt", (dealt) => {
    ({ seat, hand } = dealt);
    if (dealt.turn === seat) move();
  });
  room.onMessage("drew", (drew) => {
    if (drew.seat !== seat) return tally.seen++;
    tally.moved(sentAt);
    hand.push(drew.card);
    move();
  });
  room.onMessage("discarded", (discarded) => {
    if (discarded.seat === seat) return tally.moved(sentAt);
    tally.seen++;
    if (!discarded.over) move();
  });
  room.onMessage("refused", () => tally.errors++);
  room.onLeave(() => tally.errors++);
}

await measure(async (address, tally) => {
  const client = new Client(`ws://${address}`);
  const room = await client.create("cards");
  play(room, tally);
  play(await client.joinById(room.roomId), tally);
  return () => room.send("start");
});
