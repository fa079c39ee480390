import { Compass } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { useConnectionState } from "@/api/connection";
import { EmptyState, LinkButton, Loading, Page } from "@/ui";
import { UnsavedDecisions } from "@/views/findings/UnsavedDecisions";
import { ConnectionSign, RunSign } from "./signs";
import icon from "./icon.svg";
import { loadSection, ROUTES } from "./routes";
import { ThemeToggle } from "./ThemeToggle";
import { ViewBoundary } from "./ViewBoundary";
import "./shell.css";

export function Shell() {
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);

  // As after a page load, keyboard and screen reader go on from the top of the new view.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [path]);

  return (
    <div className="shell">
      <header className="shell-bar">
        <a className="skip-link button" href="#main">
          Skip to content
        </a>
        <Link href="/" className="shell-brand">
          <img src={icon} alt="" />
          Quality Studio
        </Link>
        <Navigation section={`/${path.split("/")[1]}`} />
        <div className="shell-tools row push">
          <RunSign />
          <ThemeToggle />
        </div>
        <ConnectionSign />
        <UnsavedDecisions />
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <ViewBoundary key={path}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {ROUTES.map(({ path, view: View }) => (
                <Route key={path} path={path}>
                  <View />
                </Route>
              ))}
              <Route component={NotFound} />
            </Switch>
          </Suspense>
        </ViewBoundary>
      </main>
    </div>
  );
}

function Navigation({ section }: { section: string }) {
  const state = useConnectionState();
  return (
    <nav aria-label="Views">
      {ROUTES.filter((route) => route.label).map(({ path, label }) => (
        <Link
          key={path}
          href={path}
          onPointerEnter={() => state === "open" && void loadSection(path)}
          aria-current={path === section ? "page" : undefined}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <EmptyState
        icon={Compass}
        title="No view has this address"
        action={<LinkButton href="/">Go to the overview</LinkButton>}
      />
    </Page>
  );
}
