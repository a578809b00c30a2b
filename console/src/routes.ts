import type { RouteObject } from "react-router";
import { accessRoutes } from "./access-routes.ts";
import { definitionRoutes } from "./definition-routes.ts";
import { fleetRoutes } from "./fleet-routes.ts";
import { operationRoutes } from "./operation-routes.ts";
import { MembersOnly } from "./session/refusals.tsx";
import { Crashed, NotFound } from "./shell/dead-ends.tsx";
import { Shell } from "./shell/shell.tsx";

/** A page's module exports it as `Component`. `handle: "wide"` narrows the navigation to a rail. */
const pages: RouteObject[] = [
  ...operationRoutes,
  ...fleetRoutes,
  ...definitionRoutes,
  ...accessRoutes,
  { path: "*", Component: NotFound },
];

export const routes: RouteObject[] = [
  {
    Component: Shell,
    children: [{ Component: MembersOnly, ErrorBoundary: Crashed, HydrateFallback: () => null, children: pages }],
  },
];
