import { rummy } from "./rummy/game";
import { say } from "./shell/language";
import type { GameUi } from "./table/scene";
import { thirty } from "./thirty/game";
import { trail } from "./trail/game";

/** The games that the page can show, in the lobby's order. */
export const GAMES: readonly GameUi[] = [rummy, thirty, trail];

export function findGame(name: string | undefined): GameUi | undefined {
  return GAMES.find((game) => game.name === name);
}

export function gameTitle(name: string): string {
  const game = findGame(name);
  return game ? say(game.title) : name;
}

export function roomName(game: string, roomId: string, operatorsName?: string): string {
  const known = findGame(game)?.rooms[roomId]?.name;
  const renamed = operatorsName !== undefined && operatorsName !== known?.[0];
  return known && !renamed ? say(known) : (operatorsName ?? roomId);
}
