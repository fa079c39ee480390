import { BookOpen, FileX, Plus } from "lucide-react";
import { useEffect, useState } from "react";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { useUrlQuery } from "@/lib/urls";
import { Button, Card, EmptyState, ErrorNotice, Loading, Notice, Page } from "@/ui";
import { NameDialog } from "./dialogs";
import { setDraft, useDrafts } from "./drafts";
import { Editor } from "./Editor";
import { FOLDER, templateFor } from "./files";
import { GuidelineList } from "./GuidelineList";
import { Offers } from "./Offers";
import "./guidelines.css";

export default function GuidelinesView() {
  const [query, update] = useUrlQuery();
  const [naming, setNaming] = useState(false);
  const unsaved = Object.keys(useDrafts());
  // After a failed request the earlier answer stays, so that the editor does not vanish in mid-edit.
  const disk = api.useQuery("get", "/api/guidelines/files");
  const stored = new Map(disk.data?.map((found) => [found.file, found]));
  const files = [...new Set([...stored.keys(), ...unsaved])].sort();
  const invalid = disk.data?.filter((found) => found.problem) ?? [];
  const valid = disk.isSuccess && !invalid.length;
  const offered = api.useQuery("get", "/api/guidelines/offers", {}, { enabled: valid });
  const offers = (valid && offered.data) || [];

  // The address always names the file, so that the editor stays with it when others come and go.
  const first = query.has("offers") || !disk.data ? undefined : (unsaved[0] ?? invalid[0]?.file ?? files[0]);
  const file = query.get("file") ?? first ?? null;
  useEffect(() => {
    if (file && !query.has("file")) update({ file }, { replace: true });
  });
  const show = (to: string | null) => update({ file: to, offers: null }, { replace: true });

  function create(created: string, name: string) {
    const takenIds = [...stored.values()].map(({ id }) => id);
    setDraft(created, { text: templateFor(name, takenIds), version: null });
    setNaming(false);
    update({ file: created, offers: null });
  }

  function renderPane() {
    if (file && files.includes(file)) {
      return <Editor key={file} file={file} stored={stored.get(file)} taken={files} onMoved={show} />;
    }
    if (!file && offers.length) return <Offers offers={offers} onAdded={show} />;
    if (!file && offered.isLoading) return <Loading />;
    return (
      <Card>
        {file ? (
          <EmptyState icon={FileX} title="This guideline is not there">
            <code className="wrap">{file}</code> was renamed or removed.
          </EmptyState>
        ) : (
          <EmptyState
            icon={BookOpen}
            title={files.length ? "No rule file is left to add" : "This repository has no guideline"}
          >
            A guideline is a Markdown file in <code>{FOLDER}</code>. The reviewer reports each breach as a finding.
          </EmptyState>
        )}
      </Card>
    );
  }

  const actions = (
    <Button icon={Plus} disabled={!disk.data} onClick={() => setNaming(true)}>
      New guideline
    </Button>
  );
  return (
    <Page title="Guidelines" note="Your own rules for the reviewer" actions={actions} className="guidelines-page" fill>
      <ErrorNotice error={disk.error} onRetry={disk.refetch} />
      {valid && <ErrorNotice error={offered.error} onRetry={offered.refetch} />}
      {invalid.length > 0 && (
        <Notice tone="warning">
          <strong>{plural(invalid.length, "guideline is", "guidelines are")} invalid.</strong> Until that is mended, no
          review can be shown or run.
        </Notice>
      )}
      {disk.isPending && <Loading />}
      {disk.data && (
        <div className="guidelines">
          {files.length + offers.length > 0 && (
            <GuidelineList files={files} stored={stored} valid={valid} offers={offers.length} current={file} />
          )}
          {renderPane()}
        </div>
      )}
      {naming && (
        <NameDialog
          title="New guideline"
          action="Create"
          hint={`It is written to ${FOLDER} when you save it.`}
          taken={files}
          onName={create}
          onClose={() => setNaming(false)}
        />
      )}
    </Page>
  );
}
