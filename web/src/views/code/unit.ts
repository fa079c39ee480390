import { Box, Boxes, FileCode, Folder, SquareFunction } from "lucide-react";
import type { Schemas } from "@/api/client";
import type { Kind } from "@/lib/words";
import type { Finding } from "../findings/finding";

export type Node = Schemas["Node"];
export type Unit = Schemas["UnitView"];
export type Review = Schemas["ReviewView"];

export const LEVEL_ICONS = { project: Boxes, module: Box, namespace: Folder, file: FileCode, function: SquareFunction };

export const isBranch = (node: Node) => node.level !== "file" && node.level !== "function";

export interface Listing {
  /** The agent's: those that count, then the others. */
  agent: Finding[];
  /** Sensor findings that bear on a grade, and so can be triaged. */
  sensed: Finding[];
  /** Sensor findings that were only stored beside the review. */
  evidence: Finding[];
}

export function listingOf(unit: Unit | undefined, kind: Kind): Listing {
  const found = (unit?.findings ?? []).filter((finding) => finding.kind === kind);
  const ordered = [...found.filter((finding) => finding.counts), ...found.filter((finding) => !finding.counts)];
  const known = new Set(found.map(({ fingerprint }) => fingerprint));
  const review = unit?.statements[kind];
  return {
    agent: ordered.filter(({ sensor }) => !sensor),
    sensed: ordered.filter(({ sensor }) => sensor),
    evidence: (review?.sensors ?? [])
      .flatMap(({ findings }) => findings)
      .filter(({ fingerprint }) => !known.has(fingerprint))
      // Their lines are those of the reviewed text, and a finding is never pinned to a guess.
      .map((finding) => (review?.coversText ? finding : { ...finding, line: null, endLine: null })),
  };
}
