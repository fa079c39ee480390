import { Page } from "@/ui";

export default function CodeView() {
  return <Page title="Code" />;
}
