import type { RouteObject } from "react-router";
import { AdminsOnly } from "./session/refusals.tsx";

export const accessRoutes: RouteObject[] = [
  { path: "secrets", lazy: () => import("./secrets/list-page.tsx") },
  {
    Component: AdminsOnly,
    children: [
      { path: "groups", lazy: () => import("./access/groups-page.tsx") },
      { path: "users", lazy: () => import("./access/users-page.tsx") },
      { path: "tokens", lazy: () => import("./access/tokens-page.tsx") },
      { path: "audit", lazy: () => import("./access/audit-page.tsx") },
    ],
  },
];
