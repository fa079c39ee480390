import { useQuery } from "@tanstack/react-query";
import { memo } from "react";
import type { Schemas } from "@/api/client";

type Excerpt = Schemas["CodeExcerpt"];

/** The grammar is fetched on first use, and until then the code has no colours. */
export function tokensQuery({ path, lines }: Excerpt) {
  return {
    queryKey: ["tokens", path, lines],
    queryFn: async () => (await import("@/editor/tokens")).tokensOf(path, withoutSharedIndent(lines)),
    staleTime: "static" as const,
  };
}

/** Numbered lines of a file. With `marked`, the place itself stands out from the lines around it. */
export const CodeExcerpt = memo(function CodeExcerpt({ excerpt, marked }: { excerpt: Excerpt; marked?: boolean }) {
  const { firstLine, lines, line, endLine } = excerpt;
  const tokens = useQuery(tokensQuery(excerpt)).data;
  const leftOut = endLine - (firstLine + lines.length - 1);
  return (
    <div className="excerpt mono" role="group" aria-label="Code">
      {withoutSharedIndent(lines).map((code, index) => {
        const number = firstLine + index;
        return (
          <div key={number} aria-current={(marked && number >= line && number <= endLine) || undefined}>
            <span className="muted">{number}</span>
            <span style={hangingIndent(code)}>
              {tokens?.[index]?.map(({ text, style }, at) => (
                <span key={at} className={style || undefined}>
                  {text}
                </span>
              )) ?? code}
            </span>
          </div>
        );
      })}
      {leftOut > 0 && <p className="muted">It goes on to line {endLine}.</p>}
    </div>
  );
});

/** Deep in a class, the indent would take the room that the code needs. */
function withoutSharedIndent(lines: string[]): string[] {
  const indents = lines.filter((code) => code.trim()).map((code) => code.length - code.trimStart().length);
  const shared = Math.min(...indents);
  return lines.map((code) => code.slice(shared));
}

/** The rest of a wrapped line stands to the right of its start, so that the code keeps its shape. */
function hangingIndent(code: string) {
  if (code.startsWith("\t")) return undefined; // tab stops would move with the indent
  const width = Math.min(code.length - code.trimStart().length + 2, 18);
  return { paddingLeft: `${width}ch`, textIndent: `-${width}ch` };
}
