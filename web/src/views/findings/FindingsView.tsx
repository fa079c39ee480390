import { Page } from "@/ui";

export default function FindingsView() {
  return <Page title="Findings" />;
}
