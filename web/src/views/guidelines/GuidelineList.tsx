import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { url } from "@/lib/urls";
import { KINDS, LEVELS } from "@/lib/words";
import { Badge } from "@/ui";
import { useDrafts } from "./drafts";
import { FOLDER, type Stored } from "./files";

interface ListProps {
  files: string[];
  stored: Map<string, Stored>;
  /** Whether every guideline is valid. Until then nothing is known of where they apply. */
  valid: boolean;
  offers: number;
  /** Null while the rule files are shown. */
  current: string | null;
}

export function GuidelineList({ files, stored, valid, offers, current }: ListProps) {
  const drafts = useDrafts();
  const { data } = api.useQuery("get", "/api/guidelines", {}, { enabled: valid });
  const entries = new Map(data?.map((entry) => [entry.file, entry]));
  return (
    <nav className="card guidelines-list" aria-label="Guidelines">
      {files.map((file) => {
        const entry = valid ? entries.get(file) : undefined;
        return (
          <Link key={file} href={url("/guidelines", { file })} aria-current={file === current || undefined}>
            <span className="row">
              <strong className="truncate">{file.slice(FOLDER.length)}</strong>
              {entry?.enabled === false && <Badge>off</Badge>}
              {stored.get(file)?.problem && <Badge tone="danger">invalid</Badge>}
              {file in drafts && <Badge tone="warning">unsaved</Badge>}
            </span>
            <span className="muted small wrap">{entry && summaryOf(entry)}</span>
          </Link>
        );
      })}
      {offers > 0 && (
        <Link className="guidelines-more" href="/guidelines?offers=1" aria-current={current === null || undefined}>
          <span className="row">
            <strong>Rule files</strong> <Badge tone="accent">{offers} found</Badge>
          </span>
          <span className="muted small">Written for other tools, and not used yet</span>
        </Link>
      )}
    </nav>
  );
}

function summaryOf({ kinds, levels, files, textFrom }: Schemas["GuidelineEntry"]): string {
  const parts = [some(kinds, KINDS, "kinds"), some(levels, LEVELS, "levels"), plural(files, "file")];
  if (textFrom) parts.unshift(`from ${textFrom}`);
  return parts.join(" · ");
}

function some(words: string[], all: readonly string[], noun: string): string {
  return words.length === all.length ? `all ${noun}` : words.join(", ");
}
