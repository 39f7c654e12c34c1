import { type Route, SIGNED_IN } from "../shell/router";
import { TablePage } from "./TablePage";

export const tableRoutes: Route[] = [
  { path: "/table/*", Page: TablePage, roles: SIGNED_IN, fullScreen: true },
];
