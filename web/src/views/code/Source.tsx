import { useQuery } from "@tanstack/react-query";
import { FileX } from "lucide-react";
import type { ComponentProps } from "react";
import { api } from "@/api/client";
import { capitalize } from "@/lib/format";
import type { Kind } from "@/lib/words";
import { EmptyState, ErrorNotice, Loading, Notice, Query } from "@/ui";
import { Editor } from "./Editor";

type SourceProps = Omit<ComponentProps<typeof Editor>, "text" | "original"> & {
  /** Shows what changed since the review of this kind. */
  since?: Kind;
  /** The function whose review is meant, if it is not the file's. */
  symbol?: string | null;
};

export const sourceQuery = (path: string) =>
  api.queryOptions("get", "/api/source", { params: { query: { path } } }, { gcTime: 30_000 });

export function Source({ since, symbol, ...editor }: SourceProps) {
  const { path } = editor;
  const source = useQuery(sourceQuery(path));
  const params = { query: { path, kind: since, symbol } };
  const reviewed = api.useQuery("get", "/api/source/reviewed", { params }, { enabled: Boolean(since) });
  const earlier = since && reviewed.data;
  return (
    <>
      {since && <ErrorNotice error={reviewed.error} onRetry={reviewed.refetch} />}
      {since && reviewed.isPending && <Loading label="Finding the reviewed text" />}
      {earlier?.text === null && <Notice tone="warning">The changes cannot be shown: {earlier.reason}.</Notice>}
      <Query of={source}>
        {({ text, reason }) =>
          text === null ? (
            <EmptyState icon={FileX} title="This file cannot be shown">
              {capitalize(reason ?? "")}
            </EmptyState>
          ) : (
            <Editor key={path} text={text} original={earlier?.text ?? undefined} {...editor} />
          )
        }
      </Query>
    </>
  );
}
