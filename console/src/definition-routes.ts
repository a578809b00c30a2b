import type { RouteObject } from "react-router";

export const definitionRoutes: RouteObject[] = [
  { path: "workflows", lazy: () => import("./workflows/list-page.tsx") },
  { path: "workflows/:name", lazy: () => import("./workflows/workflow-page.tsx") },
];
