// The game that both peers play: draw a card, discard a card, and deal again after as many turns
// as a hand of `cardhall bench` has. Nothing is scored, settled or stored.

const TURNS = 14;
const HAND_SIZE = 13;
const DECK = Array.from({ length: 52 }, (_, card) => card);

export function deal() {
  const stock = [...DECK];
  for (let at = stock.length - 1; at > 0; at--) {
    const other = Math.floor(Math.random() * (at + 1));
    [stock[at], stock[other]] = [stock[other], stock[at]];
  }
  const hands = [stock.splice(0, HAND_SIZE), stock.splice(0, HAND_SIZE)];
  return { stock, hands, discards: [] };
}

export const mustDiscard = (hand) => hand.length > HAND_SIZE;
export const isOver = (table) => table.discards.length === TURNS;

/** The card drawn, or undefined if the move is illegal. */
export function draw(table, seat) {
  if (mustDiscard(table.hands[seat])) return undefined;
  const card = table.stock.pop();
  table.hands[seat].push(card);
  return card;
}

/** Whether the move is legal. */
export function discard(table, seat, card) {
  const hand = table.hands[seat];
  const at = hand.indexOf(card);
  if (at < 0 || !mustDiscard(hand)) return false;
  hand.splice(at, 1);
  table.discards.push(card);
  return true;
}
