import type { Finding } from "./finding";

export function Place({ finding }: { finding: Pick<Finding, "place"> }) {
  return (
    <div className="truncate from-start mono" title={finding.place}>
      <bdi>{finding.place}</bdi>
    </div>
  );
}
