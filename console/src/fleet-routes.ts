import type { RouteObject } from "react-router";

export const fleetRoutes: RouteObject[] = [
  { path: "jobs", lazy: () => import("./jobs/list-page.tsx") },
  { path: "jobs/:name", lazy: () => import("./jobs/job-page.tsx") },
  { path: "jobs/:name/edit", lazy: () => import("./jobs/form-page.tsx") },
  { path: "new-job", lazy: () => import("./jobs/form-page.tsx") },
  { path: "workers", lazy: () => import("./workers/list-page.tsx") },
  { path: "retry-scenes", lazy: () => import("./retries/scenes-page.tsx") },
  { path: "retry-scenes/:name", lazy: () => import("./retries/scene-page.tsx") },
  { path: "retry-scenes/:name/edit", lazy: () => import("./retries/form-page.tsx") },
  { path: "new-retry-scene", lazy: () => import("./retries/form-page.tsx") },
  { path: "dead-letters", lazy: () => import("./retries/dead-letters-page.tsx") },
];
