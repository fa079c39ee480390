import { Page } from "@/ui";

export default function OverviewView() {
  return <Page title="Overview" />;
}
