import { Page } from "@/ui";

export default function RunView() {
  return <Page title="Run" />;
}
