import { queryClient } from "@/api/cache";
import { api, type Schemas } from "@/api/client";
import { KINDS, LEVELS } from "@/lib/words";

export type Stored = Schemas["GuidelineFile"];

export const FOLDER = ".quality/inputs/";

/** Keeps a write pending until the page has the files as they now are. */
export const filesRead = () => queryClient.refetchQueries(api.queryOptions("get", "/api/guidelines/files"));

/** Reviews know a guideline by its id. One that is written down lets the file be renamed with no drift. */
export function templateFor(name: string, takenIds: (string | null)[]): string {
  let id = name.toLowerCase();
  for (let number = 2; takenIds.includes(id); number++) id = `${name.toLowerCase()}-${number}`;
  return `---\nid: "${id}"\nkinds: [${KINDS.join(", ")}]\nlevels: [${LEVELS.join(", ")}]\npaths: []\n---\n`;
}
