import { placeOf, type Finding } from "./finding";

export function Place({ finding }: { finding: Finding }) {
  return (
    <div className="truncate from-start mono" title={placeOf(finding)}>
      <bdi>{placeOf(finding)}</bdi>
    </div>
  );
}
