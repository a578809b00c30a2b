import type { RouteObject } from "react-router";

export const definitionRoutes: RouteObject[] = [
  { path: "workflows", lazy: () => import("./workflows/list-page.tsx") },
  { path: "workflows/:name", lazy: () => import("./workflows/workflow-page.tsx") },
  { path: "workflows/:name/edit", handle: "wide", lazy: () => import("./editor/editor-page.tsx") },
  { path: "new-workflow", handle: "wide", lazy: () => import("./editor/editor-page.tsx") },
  { path: "task-definitions", lazy: () => import("./task-definitions/list-page.tsx") },
  { path: "task-definitions/:name", lazy: () => import("./task-definitions/definition-page.tsx") },
  { path: "new-task-definition", lazy: () => import("./task-definitions/definition-page.tsx") },
  { path: "event-handlers", lazy: () => import("./event-handlers/list-page.tsx") },
  { path: "event-handlers/:name", lazy: () => import("./event-handlers/handler-page.tsx") },
  { path: "new-event-handler", lazy: () => import("./event-handlers/handler-page.tsx") },
];
