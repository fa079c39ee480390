import { createElement, lazy, useState, type ComponentType } from "react";

interface Route {
  path: string;
  /** Its name in the navigation, if it has a place there. */
  label?: string;
  view: ComponentType;
  load: () => Promise<void>;
}

/** React holds a view back for up to 300 ms once it has shown a fallback, so one that is loaded does not suspend. */
function viewOf(fetch: () => Promise<{ default: ComponentType }>): Pick<Route, "view" | "load"> {
  let known: ComponentType = lazy(fetch);
  function View() {
    const [component] = useState(() => known);
    return createElement(component);
  }
  async function load() {
    known = (await fetch()).default;
  }
  return { view: View, load };
}

/** Loads the views of the section that an address is in. A failure is left for the view to meet and show. */
export async function loadSection(address: string): Promise<void> {
  const section = (path: string) => path.split("/")[1];
  await Promise.allSettled(ROUTES.filter(({ path }) => section(path) === section(address)).map(({ load }) => load()));
}

export const ROUTES: Route[] = [
  { path: "/", label: "Overview", ...viewOf(() => import("@/views/overview/OverviewView")) },
  { path: "/code", label: "Code", ...viewOf(() => import("@/views/code/CodeView")) },
  { path: "/findings", label: "Findings", ...viewOf(() => import("@/views/findings/FindingsView")) },
  { path: "/runs", label: "Runs", ...viewOf(() => import("@/views/runs/RunsView")) },
  { path: "/runs/:id", ...viewOf(() => import("@/views/runs/RunView")) },
  { path: "/changes", label: "Changes", ...viewOf(() => import("@/views/changes/ChangesView")) },
  { path: "/changes/:key", ...viewOf(() => import("@/views/changes/ChangeView")) },
  { path: "/usage", label: "Usage", ...viewOf(() => import("@/views/usage/UsageView")) },
  { path: "/sensors", label: "Sensors", ...viewOf(() => import("@/views/sensors/SensorsView")) },
  { path: "/models", label: "Models", ...viewOf(() => import("@/views/models/ModelsView")) },
  { path: "/guidelines", label: "Guidelines", ...viewOf(() => import("@/views/guidelines/GuidelinesView")) },
];
