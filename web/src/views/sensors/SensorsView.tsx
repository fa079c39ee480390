import { Page } from "@/ui";

export default function SensorsView() {
  return <Page title="Sensors" />;
}
