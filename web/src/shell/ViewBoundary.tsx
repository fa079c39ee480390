import { Component, useEffect, useState, type ReactNode } from "react";
import { useConnectionState } from "@/api/connection";
import { ErrorNotice, Page } from "@/ui";

/** Keeps the navigation alive when a view cannot be loaded or throws. */
export class ViewBoundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return <Failure error={this.state.error} />;
  }
}

/** A browser does not ask again for a script that it failed to load, so it takes a reload once the server is back. */
function Failure({ error }: { error: unknown }) {
  const state = useConnectionState();
  const [wasLost] = useState(state === "lost");
  useEffect(() => {
    if (wasLost && state === "open") location.reload();
  }, [wasLost, state]);
  return (
    <Page title="This view cannot be shown">
      {wasLost ? (
        <p className="muted">It appears when the connection is back.</p>
      ) : (
        <ErrorNotice error={error} onRetry={() => location.reload()} />
      )}
    </Page>
  );
}
