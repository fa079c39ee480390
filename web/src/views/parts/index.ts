// What several views show in the same way.
import "./parts.css";

export * from "./Aspects";
export * from "./CodeExcerpt";
export * from "./figures";
export * from "./lists";
export * from "./OutOfScope";
export * from "./places";
export * from "./ReviewerText";
export * from "./SeverityCounts";
export * from "./useSettled";
export { SensorGaps, SensorGapsWithin } from "./SensorGaps";
