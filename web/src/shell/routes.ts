import { lazy, type ComponentType } from "react";

interface Route {
  path: string;
  /** Its name in the navigation, if it has a place there. */
  label?: string;
  view: ComponentType;
}

export const ROUTES: Route[] = [
  { path: "/", label: "Overview", view: lazy(() => import("@/views/overview/OverviewView")) },
  { path: "/code", label: "Code", view: lazy(() => import("@/views/code/CodeView")) },
  { path: "/findings", label: "Findings", view: lazy(() => import("@/views/findings/FindingsView")) },
  { path: "/runs", label: "Runs", view: lazy(() => import("@/views/runs/RunsView")) },
  { path: "/runs/:id", view: lazy(() => import("@/views/runs/RunView")) },
  { path: "/changes", label: "Changes", view: lazy(() => import("@/views/changes/ChangesView")) },
  { path: "/changes/:key", view: lazy(() => import("@/views/changes/ChangeView")) },
  { path: "/usage", label: "Usage", view: lazy(() => import("@/views/usage/UsageView")) },
  { path: "/sensors", label: "Sensors", view: lazy(() => import("@/views/sensors/SensorsView")) },
  { path: "/models", label: "Models", view: lazy(() => import("@/views/models/ModelsView")) },
  { path: "/guidelines", label: "Guidelines", view: lazy(() => import("@/views/guidelines/GuidelinesView")) },
];
