import { type Route, SIGNED_IN } from "../shell/router";
import { AccountPage } from "./AccountPage";
import { t } from "./texts";

export const accountRoutes: Route[] = [
  {
    path: "/account",
    Page: AccountPage,
    roles: SIGNED_IN,
    menu: { label: () => t("account"), icon: "person" },
  },
];
