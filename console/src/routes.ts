import type { RouteObject } from "react-router";
import { definitionRoutes } from "./definition-routes.ts";
import { operationRoutes } from "./operation-routes.ts";
import { Crashed, NotFound } from "./shell/dead-ends.tsx";
import { Shell } from "./shell/shell.tsx";

/** A page's module exports it as `Component`. `handle: "wide"` narrows the navigation to a rail. */
const pages: RouteObject[] = [...operationRoutes, ...definitionRoutes, { path: "*", Component: NotFound }];

export const routes: RouteObject[] = [
  { Component: Shell, children: [{ ErrorBoundary: Crashed, HydrateFallback: () => null, children: pages }] },
];
