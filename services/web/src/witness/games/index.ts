import type { GameChecks } from "./game";
import { rummy } from "./rummy";
import { thirty } from "./thirty";
import { trail } from "./trail";

/** By the game's name and the version of its rules. */
export const GAMES = new Map<string, GameChecks>([
  ["rummy/1", rummy],
  ["thirty/1", thirty],
  ["trail/1", trail],
]);
