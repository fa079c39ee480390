import { Badge } from "@/ui";
import type { Finding } from "./finding";

const TONES: Partial<Record<string, "accent" | "warning">> = { accepted: "accent", "to be rechecked": "warning" };

export function FindingBadges({ finding }: { finding: Finding }) {
  return finding.labels.map(({ name, detail }) => (
    <Badge key={name} tone={TONES[name]} title={detail ?? undefined}>
      {name}
    </Badge>
  ));
}
