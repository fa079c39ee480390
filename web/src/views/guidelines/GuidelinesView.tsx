import { BookOpen, Plus } from "lucide-react";
import { useId, useState, type FormEvent } from "react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { url, useUrlQuery } from "@/lib/urls";
import { KINDS, LEVELS } from "@/lib/words";
import { Badge, Button, Card, Dialog, EmptyState, ErrorNotice, Page, Query, TextField } from "@/ui";
import { setDraft, useDrafts } from "./drafts";
import { Editor } from "./Editor";
import "./guidelines.css";

type Entry = Schemas["GuidelineEntry"];

const FOLDER = ".quality/inputs/";
const TEMPLATE = `---\nkinds: [${KINDS.join(", ")}]\nlevels: [${LEVELS.join(", ")}]\npaths: []\n---\n`;

export default function GuidelinesView() {
  const [query, update] = useUrlQuery();
  const [naming, setNaming] = useState(false);
  const drafts = useDrafts();
  const list = api.useQuery("get", "/api/guidelines");
  const entries = new Map((list.error ? [] : list.data)?.map((entry) => [entry.file, entry]));
  const disk = api.useQuery("get", "/api/guidelines/files");
  const stored = new Map(disk.data?.map((found) => [found.file, found]));
  const files = [...new Set([...stored.keys(), ...Object.keys(drafts)])].sort();
  const file = files.find((name) => name === query.get("file")) ?? files[0];

  function create(name: string) {
    setDraft(name, { text: TEMPLATE, version: null });
    setNaming(false);
    update({ file: name });
  }

  const actions = (
    <Button icon={Plus} disabled={!disk.isSuccess} onClick={() => setNaming(true)}>
      New guideline
    </Button>
  );
  return (
    <Page title="Guidelines" note="Your own rules for the reviewer" actions={actions} fill>
      {!disk.error && <ErrorNotice error={list.error} />}
      <Query of={disk}>
        {() =>
          file ? (
            <div className="guidelines">
              <nav className="card guidelines-list" aria-label="Guidelines">
                {files.map((name) => (
                  <Link key={name} href={url("/guidelines", { file: name })} aria-current={name === file || undefined}>
                    <Summary file={name} entry={entries.get(name)} unsaved={name in drafts} />
                  </Link>
                ))}
              </nav>
              <Editor key={file} file={file} stored={stored.get(file)} onGone={() => update({ file: null })} />
            </div>
          ) : (
            <Card>
              <EmptyState icon={BookOpen} title="This repository has no guideline">
                A guideline is a Markdown file in <code>{FOLDER}</code>. The reviewer reports each breach as a finding.
              </EmptyState>
            </Card>
          )
        }
      </Query>
      {naming && <NameDialog taken={files} onName={create} onClose={() => setNaming(false)} />}
    </Page>
  );
}

function Summary({ file, entry, unsaved }: { file: string; entry?: Entry; unsaved: boolean }) {
  const some = (words: string[], all: readonly string[], noun: string) =>
    words.length === all.length ? `all ${noun}` : words.join(", ");
  return (
    <>
      <span className="row">
        <strong className="truncate">{entry?.id ?? file.slice(FOLDER.length)}</strong>
        {entry?.enabled === false && <Badge>off</Badge>}
        {unsaved && <Badge tone="warning">unsaved</Badge>}
      </span>
      <span className="muted small">
        {entry &&
          [some(entry.kinds, KINDS, "kinds"), some(entry.levels, LEVELS, "levels"), plural(entry.files, "file")].join(
            " · ",
          )}
      </span>
    </>
  );
}

function nameError(name: string, file: string, taken: string[]): string | undefined {
  if (taken.some((other) => other.toLowerCase() === file.toLowerCase())) return "A guideline has this name.";
  if (!/^([a-z0-9][\w.-]{0,89})?$/i.test(name)) return "Use letters, digits, dots, dashes and underscores.";
  return undefined;
}

function NameDialog({
  taken,
  onName,
  onClose,
}: {
  taken: string[];
  onName: (file: string) => void;
  onClose: () => void;
}) {
  const id = useId();
  const [name, setName] = useState("");
  const file = `${FOLDER}${name.trim().replace(/\.md$/i, "")}.md`;
  const error = nameError(name.trim(), file, taken);
  const ready = name.trim().length > 1 && !error;

  function submit(event: FormEvent) {
    event.preventDefault();
    if (ready) onName(file);
  }

  const footer = (
    <Button type="submit" form={id} variant="primary" disabled={!ready}>
      Create
    </Button>
  );
  return (
    <Dialog title="New guideline" onClose={onClose} footer={footer}>
      <form id={id} onSubmit={submit}>
        <TextField
          label="Name"
          placeholder="api-errors"
          value={name}
          error={error}
          hint={`It is written to ${FOLDER} when you save it.`}
          onChange={(event) => setName(event.target.value)}
        />
      </form>
    </Dialog>
  );
}
