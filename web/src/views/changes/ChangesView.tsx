import { Page } from "@/ui";

export default function ChangesView() {
  return <Page title="Changes" />;
}
