import { useId } from "react";
import { api, type Schemas } from "@/api/client";
import { ErrorNotice, SelectField, TextField } from "@/ui";
import { labelled } from "./fieldErrors";

type AgentName = Schemas["AgentRow"]["name"];

/** As typed. An empty field leaves the choice to the settings, or to the run that is resumed. */
export interface AgentText {
  agent: AgentName | "";
  model: string;
  thinking: string;
}

export const NO_CHOICE: AgentText = { agent: "", model: "", thinking: "" };

export function readAgent({ agent, model, thinking }: AgentText) {
  return { agent: agent || null, model: model.trim() || null, thinking: thinking.trim() || null };
}

interface AgentFieldsProps {
  value: AgentText;
  onChange: (value: AgentText) => void;
  placeholder: string;
  /** The agent that an empty field stands for, if that is not the default one. */
  current?: AgentName;
  /** The estimate's. */
  error: unknown;
}

export function AgentFields({ value, onChange, placeholder, current, error }: AgentFieldsProps) {
  const id = useId();
  const agents = api.useQuery("get", "/api/agents");
  const models = api.useQuery("get", "/api/models");
  const usual = current ?? agents.data?.find((agent) => agent.isDefault)?.name;
  const agent = value.agent || usual;
  const ofAgent = api.useQuery("get", "/api/models", { params: { query: { agent } } }, { enabled: Boolean(agent) });
  const offered = (ofAgent.data ?? []).filter((row) => !row.retired);
  const named = models.data?.find((row) => row.model === value.model);
  const thinking = new Set((named ? [named] : offered).flatMap((row) => row.thinkingLevels ?? []));

  return (
    <>
      <SelectField
        {...labelled("agent", error)}
        value={value.agent}
        onChange={(event) => onChange({ ...NO_CHOICE, agent: event.target.value as AgentText["agent"] })}
      >
        <option value="">{usual ? `${placeholder} (${usual})` : placeholder}</option>
        {agents.data?.map(({ name, obstacle }) => (
          <option key={name} value={name}>
            {obstacle ? `${name} (unavailable)` : name}
          </option>
        ))}
      </SelectField>
      <div className="runs-pair">
        <TextField
          {...labelled("model", error)}
          placeholder={placeholder}
          spellCheck={false}
          list={`${id}-models`}
          value={value.model}
          onChange={(event) => onChange({ ...value, model: event.target.value })}
        />
        <TextField
          {...labelled("thinking", error)}
          placeholder={placeholder}
          list={`${id}-thinking`}
          value={value.thinking}
          onChange={(event) => onChange({ ...value, thinking: event.target.value })}
        />
        <datalist id={`${id}-models`}>
          <Options values={offered.map((row) => row.model)} />
        </datalist>
        <datalist id={`${id}-thinking`}>
          <Options values={[...thinking]} />
        </datalist>
      </div>
      <ErrorNotice error={agents.error ?? models.error ?? ofAgent.error} />
    </>
  );
}

export function Options({ values }: { values: readonly string[] }) {
  return values.map((value) => <option key={value}>{value}</option>);
}
