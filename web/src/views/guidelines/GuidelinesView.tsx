import { Page } from "@/ui";

export default function GuidelinesView() {
  return <Page title="Guidelines" />;
}
