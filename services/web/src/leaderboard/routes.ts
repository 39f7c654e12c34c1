import { type Route, SIGNED_IN } from "../shell/router";
import { LeaderboardPage } from "./LeaderboardPage";
import { t } from "./texts";

export const leaderboardRoutes: Route[] = [
  {
    path: "/leaderboards",
    Page: LeaderboardPage,
    roles: SIGNED_IN,
    menu: { label: () => t("leaderboards"), icon: "trophy" },
  },
];
