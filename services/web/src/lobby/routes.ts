import { PLAYERS, type Route, SIGNED_IN } from "../shell/router";
import { LobbyPage } from "./LobbyPage";
import { MatchingPage } from "./MatchingPage";
import { t } from "./texts";

export const lobbyRoutes: Route[] = [
  {
    path: "/lobby/*",
    Page: LobbyPage,
    roles: SIGNED_IN,
    menu: { label: () => t("lobby"), icon: "cards" },
  },
  { path: "/match/*", Page: MatchingPage, roles: PLAYERS, fullScreen: true },
];
