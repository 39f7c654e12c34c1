import { accountRoutes } from "./account/routes";
import { historyRoutes } from "./history/routes";
import { leaderboardRoutes } from "./leaderboard/routes";
import { lobbyRoutes } from "./lobby/routes";
import { replayRoutes } from "./replay/routes";
import type { Route } from "./shell/router";
import { storeRoutes } from "./store/routes";
import { tableRoutes } from "./table/routes";

/** Every page, in the menu's order. The first is where a visitor lands. */
export const ROUTES: readonly Route[] = [
  ...lobbyRoutes,
  ...tableRoutes,
  ...leaderboardRoutes,
  ...historyRoutes,
  ...replayRoutes,
  ...storeRoutes,
  ...accountRoutes,
];
