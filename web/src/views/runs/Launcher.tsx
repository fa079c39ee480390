import { Play } from "lucide-react";
import { useId, useState, type ChangeEvent } from "react";
import { useLocation } from "wouter";
import { api, type Schemas } from "@/api/client";
import { runUrl } from "@/lib/urls";
import { KINDS, LEVELS, type Kind, type Level } from "@/lib/words";
import { Button, Checkbox, Dialog, ErrorNotice, SelectField, TextArea, TextField } from "@/ui";
import { useSettled } from "@/views/parts";
import { CapFields, readCap } from "./caps";
import { Estimate, FORGETFUL } from "./Estimate";

export const LEVEL_CHOICES = [...LEVELS, "all"] as const;

export interface Scope {
  paths: string[];
  kind: Kind;
  level: Level | "all";
  since?: string | null;
  cap?: Schemas["Cap"];
}

const SWITCHES = [
  ["force", "Force: review fresh units again"],
  ["upgrade", "Upgrade: redo those from a lower tier"],
  ["full", "Full: read whole files, not only changes"],
  ["verify", "Verify: try to refute critical and high findings"],
] as const;

function formOf({ paths, kind, level, since, cap }: Scope) {
  const capText = { tokens: String(cap?.maxTokens ?? ""), cost: String(cap?.maxCost ?? "") };
  return {
    ...{ kind, level, paths: paths.filter((path) => path !== ".").join("\n"), since: since ?? "" },
    ...{ agent: "" as Schemas["AgentRow"]["name"] | "", model: "", thinking: "", cap: capText },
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
      agent: agent || null,
      model: model.trim() || null,
      thinking: thinking.trim() || null,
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
  const id = useId();
  const agents = api.useQuery("get", "/api/agents");
  const models = api.useQuery("get", "/api/models");
  const usual = agents.data?.find((agent) => agent.isDefault)?.name;
  const agent = form.agent || usual;
  const ofAgent = api.useQuery("get", "/api/models", { params: { query: { agent } } }, { enabled: Boolean(agent) });
  const offered = (ofAgent.data ?? []).filter((row) => !row.retired);
  const named = models.data?.find((row) => row.model === form.model);
  const thinking = new Set((named ? [named] : offered).flatMap((row) => row.thinkingLevels ?? []));
  const bind = (name: "paths" | "kind" | "level" | "model" | "thinking" | "since") => ({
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
      <SelectField
        label="Agent"
        value={form.agent}
        onChange={(event) => change({ agent: event.target.value as Form["agent"], model: "", thinking: "" })}
      >
        <option value="">{usual ? `Default (${usual})` : "Default"}</option>
        {agents.data?.map(({ name, obstacle }) => (
          <option key={name} value={name}>
            {obstacle ? `${name} (unavailable)` : name}
          </option>
        ))}
      </SelectField>
      <div className="runs-pair">
        <TextField label="Model" placeholder="Default" spellCheck={false} list={`${id}-models`} {...bind("model")} />
        <TextField label="Thinking level" placeholder="Default" list={`${id}-thinking`} {...bind("thinking")} />
        <datalist id={`${id}-models`}>
          <Options values={offered.map((row) => row.model)} />
        </datalist>
        <datalist id={`${id}-thinking`}>
          <Options values={[...thinking]} />
        </datalist>
      </div>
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
      <ErrorNotice error={agents.error ?? models.error ?? ofAgent.error} />
    </div>
  );
}

function Options({ values }: { values: readonly string[] }) {
  return values.map((value) => <option key={value}>{value}</option>);
}
