import type { Route } from "../shell/router";
import { SharedPage } from "./SharedPage";

export const shareRoutes: Route[] = [
  { path: "/s/*", Page: SharedPage, roles: "anyone", fullScreen: true },
];
