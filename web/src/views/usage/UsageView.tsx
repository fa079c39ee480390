import { Page } from "@/ui";

export default function UsageView() {
  return <Page title="Usage" />;
}
