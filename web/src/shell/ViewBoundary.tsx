import { Component, type ReactNode } from "react";
import { ErrorNotice, Page } from "@/ui";

/** Keeps the navigation alive when a view cannot be loaded or throws. */
export class ViewBoundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This view cannot be shown">
        <ErrorNotice error={this.state.error} onRetry={() => location.reload()} />
      </Page>
    );
  }
}
