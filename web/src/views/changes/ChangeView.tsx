import { Page } from "@/ui";

export default function ChangeView() {
  return <Page title="Change" />;
}
