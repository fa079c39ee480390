import { Badge } from "@/ui";
import type { Finding } from "./finding";

export function FindingBadges({ finding }: { finding: Finding }) {
  return finding.labels.map(({ name, detail }) => (
    <Badge key={name} tone={name === "accepted" ? "accent" : undefined} title={detail ?? undefined}>
      {name}
    </Badge>
  ));
}
