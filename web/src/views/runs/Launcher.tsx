import { Play } from "lucide-react";
import { useState, type ChangeEvent } from "react";
import { useLocation } from "wouter";
import { api, type Schemas } from "@/api/client";
import { runUrl } from "@/lib/urls";
import { KINDS, LEVELS, type Kind, type Level } from "@/lib/words";
import { Button, Checkbox, Dialog, ErrorNotice, SelectField, TextArea, TextField } from "@/ui";
import { useSettled } from "@/views/parts";
import { AgentFields, NO_CHOICE, Options, readAgent, type AgentText } from "./AgentFields";
import { CapFields, readCap } from "./caps";
import { Estimate, FORGETFUL } from "./Estimate";

export const LEVEL_CHOICES = [...LEVELS, "all"] as const;

export interface Scope {
  paths: string[];
  kind: Kind;
  level: Level | "all";
  since?: string | null;
  cap?: Schemas["Cap"];
  choice?: AgentText;
}

const SWITCHES = [
  ["force", "Force: review fresh units again"],
  ["upgrade", "Upgrade: redo those from a lower tier"],
  ["full", "Full: read whole files, not only changes"],
  ["verify", "Verify: try to refute critical and high findings"],
] as const;

function formOf({ paths, kind, level, since, cap, choice = NO_CHOICE }: Scope) {
  const capText = { tokens: String(cap?.maxTokens ?? ""), cost: String(cap?.maxCost ?? "") };
  return {
    ...{ kind, level, paths: paths.filter((path) => path !== ".").join("\n"), since: since ?? "" },
    ...{ ...choice, cap: capText },
    ...{ force: false, upgrade: false, full: false, verify: false },
  };
}

type Form = ReturnType<typeof formOf>;

function requestOf({ paths, since, agent, model, thinking, cap, ...rest }: Form): Schemas["RunRequest"] | null {
  const limits = readCap(cap);
  return (
    limits && {
      ...rest,
      ...limits,
      paths: paths.split("\n").flatMap((path) => path.trim() || []),
      since: since.trim() || null,
      ...readAgent({ agent, model, thinking }),
    }
  );
}

export function Launcher({ scope, onClose }: { scope: Scope; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [form, setForm] = useState(() => formOf(scope));
  const request = requestOf(form);
  const [body, current] = useSettled(request);
  const start = api.useMutation("post", "/api/runs");
  const options = { ...FORGETFUL, enabled: body != null && !start.isPending && !start.isSuccess };
  const quote = api.useQuery("post", "/api/estimate", { body: body ?? {} }, options);
  const ready = body && current && quote.isSuccess && quote.data.hasWork && !quote.data.obstacle;

  function launch() {
    if (!ready) return;
    // Going back must not return to a launcher that is filled in for a run that has started.
    const replace = new URLSearchParams(location.search).has("new");
    start.mutate({ body }, { onSuccess: (run) => navigate(runUrl(run.runId), { replace }) });
  }

  const footer = (
    <>
      <Button onClick={onClose}>Close</Button>
      <Button variant="primary" icon={Play} disabled={!ready} busy={start.isPending} onClick={launch}>
        Start run
      </Button>
    </>
  );
  return (
    <Dialog title="New run" wide onClose={onClose} footer={footer}>
      <div className="stack">
        <ErrorNotice error={start.error} />
        <div className="runs-launcher">
          <Fields form={form} change={(changes) => setForm({ ...form, ...changes })} />
          <Estimate title="Estimate" quote={quote} current={current} valid={request != null} />
        </div>
      </div>
    </Dialog>
  );
}

function Fields({ form, change }: { form: Form; change: (changes: Partial<Form>) => void }) {
  const bind = (name: "paths" | "kind" | "level" | "since") => ({
    value: form[name],
    onChange: (event: ChangeEvent<{ value: string }>) => change({ [name]: event.target.value }),
  });

  return (
    <div className="stack">
      <TextArea
        label="Scope"
        rows={2}
        spellCheck={false}
        placeholder="The whole repository"
        hint="Files or folders, one on each line."
        {...bind("paths")}
      />
      <div className="runs-pair">
        <SelectField label="Kind" {...bind("kind")}>
          <Options values={KINDS} />
        </SelectField>
        <SelectField label="Level" {...bind("level")}>
          <Options values={LEVEL_CHOICES} />
        </SelectField>
      </div>
      <AgentFields value={form} onChange={change} placeholder="Default" />
      <CapFields value={form.cap} onChange={(cap) => change({ cap })} placeholder="From the settings" />
      <details className="runs-more">
        <summary>More options</summary>
        <div className="stack">
          {SWITCHES.map(([name, label]) => (
            <Checkbox key={name} label={label} checked={form[name]} onChange={() => change({ [name]: !form[name] })} />
          ))}
          <TextField label="Only files changed since" placeholder="A branch, tag or commit" {...bind("since")} />
        </div>
      </details>
    </div>
  );
}
