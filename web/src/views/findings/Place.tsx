import type { Finding } from "./finding";

export function Place({ finding }: { finding: Finding }) {
  return (
    <div className="truncate from-start mono" title={finding.place}>
      <bdi>{finding.place}</bdi>
    </div>
  );
}
