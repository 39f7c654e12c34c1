import { PLAYERS, type Route } from "../shell/router";
import { Shop } from "./Shop";
import { t } from "./texts";

function StorePage() {
  return (
    <>
      <h1>{t("store")}</h1>
      <p class="muted">{t("intro")}</p>
      <Shop />
    </>
  );
}

export const storeRoutes: Route[] = [
  {
    path: "/store",
    Page: StorePage,
    roles: PLAYERS,
    menu: { label: () => t("store"), icon: "bag" },
  },
];
