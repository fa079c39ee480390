import { Save, Trash2 } from "lucide-react";
import { useState } from "react";
import { queryClient } from "@/api/cache";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Button, Dialog, ErrorNotice, Notice, StateMark } from "@/ui";
import { useSettled } from "@/views/parts";
import { markSaved, setDraft, useDrafts } from "./drafts";
import { MarkdownEditor } from "./MarkdownEditor";

type Edit = Schemas["GuidelineEdit"];
type Stored = Schemas["GuidelineFile"];

/** Keeps a write pending until the page has the files as they now are. */
const filesRead = () => queryClient.refetchQueries(api.queryOptions("get", "/api/guidelines/files"));

/** `stored` is the file on disk, if there is one. */
export function Editor({ file, stored, onGone }: { file: string; stored?: Stored; onGone: () => void }) {
  const draft = useDrafts()[file];
  const [removing, setRemoving] = useState(false);
  const version = stored?.version ?? null;
  const onDisk = stored?.text;
  const save = api.useMutation("put", "/api/guidelines/file", {
    async onSuccess(saved, { body }) {
      await filesRead();
      markSaved(file, body.text, saved.version);
    },
  });
  const conflict = draft && draft.version !== version && !save.isPending;
  const edit = draft && !conflict ? { file, ...draft } : null;

  function type(text: string) {
    if (!save.isPending) save.reset();
    if (text === onDisk && !save.isPending) setDraft(file, null);
    else setDraft(file, { text, version: draft ? draft.version : version });
  }
  function discard() {
    save.reset();
    setDraft(file, null);
    if (!stored) onGone();
  }
  function submit() {
    if (edit && !save.isPending) save.mutate({ body: edit });
  }
  function renderStatus() {
    if (save.error) return <ErrorNotice error={save.error} />;
    if (save.isPending) return <span className="muted">Saving…</span>;
    if (edit) return <Effect edit={edit} action="Saving" />;
    if (save.isSuccess) {
      const { drifting } = save.data;
      return drifting ? `Saved. ${plural(drifting, "review")} went into drift.` : "Saved.";
    }
    if (conflict) return null;
    return <span className="muted">As you type, this says how many reviews would go into drift.</span>;
  }

  return (
    <section className="card guidelines-editor" aria-label="Editor">
      <header>
        <h2 className="mono truncate">{file}</h2>
        {stored && (
          <Button variant="quiet" small icon={Trash2} className="push" onClick={() => setRemoving(true)}>
            Remove
          </Button>
        )}
      </header>
      {conflict && (
        <Notice
          tone="warning"
          action={
            <Button small onClick={() => setDraft(file, { ...draft, version })}>
              Keep my text
            </Button>
          }
        >
          <strong>This file {stored ? "changed" : "was removed"} on disk while you were editing.</strong> Keep your text
          to save over that, or discard your edit.
          {stored && (
            <details>
              <summary>The text on disk</summary>
              <pre className="guidelines-other">{stored.text}</pre>
            </details>
          )}
        </Notice>
      )}
      <MarkdownEditor text={draft?.text ?? onDisk ?? ""} onChange={type} onSave={submit} />
      <footer className="row">
        <div className="guidelines-effect" role="status" aria-label="Effect of the edit">
          {renderStatus()}
        </div>
        <Button disabled={!draft} onClick={discard}>
          Discard
        </Button>
        <Button variant="primary" icon={Save} disabled={!edit} busy={save.isPending} onClick={submit}>
          Save
        </Button>
      </footer>
      {removing && stored && <RemoveDialog stored={stored} onClose={() => setRemoving(false)} onGone={onGone} />}
    </section>
  );
}

function Effect({ edit, action }: { edit: Edit; action: string }) {
  const [body, current] = useSettled(edit);
  const { data, error } = api.useQuery("post", "/api/guidelines/effect", { body }, { gcTime: 0 });
  if (current && error) return <ErrorNotice error={error} />;
  if (!current || !data) return <span className="muted">Counting…</span>;
  if (data.drifting == null) return `${action} mends the guidelines. Until then, the drift is unknown.`;
  if (!data.drifting) return `${action} puts no review into drift.`;
  return (
    <span className="row">
      <StateMark state="policyDrift" compact />
      <span>
        {action} puts <strong>{plural(data.drifting, "fresh review")}</strong> into drift, to be read again in full.
      </span>
    </span>
  );
}

function RemoveDialog({ stored, onClose, onGone }: { stored: Stored; onClose: () => void; onGone: () => void }) {
  const edit = { file: stored.file, text: null, version: stored.version };
  const remove = api.useMutation("put", "/api/guidelines/file", {
    onSuccess() {
      setDraft(stored.file, null);
      onGone();
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Keep it</Button>
      <Button variant="danger" icon={Trash2} busy={remove.isPending} onClick={() => remove.mutate({ body: edit })}>
        Remove guideline
      </Button>
    </>
  );
  return (
    <Dialog title="Remove this guideline?" onClose={onClose} footer={footer}>
      <div className="stack wrap">
        <p>
          This deletes <code>{stored.file}</code>. Only git can bring it back.
        </p>
        {remove.isIdle && (
          <div role="status">
            <Effect edit={edit} action="Removing it" />
          </div>
        )}
        <ErrorNotice error={remove.error} />
      </div>
    </Dialog>
  );
}
