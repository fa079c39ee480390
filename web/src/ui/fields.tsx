import clsx from "clsx";
import { useId, type ComponentProps, type ReactNode } from "react";

interface Labelling {
  label: string;
  hideLabel?: boolean;
  hint?: ReactNode;
  error?: ReactNode;
  className?: string;
}

type Control = Pick<ComponentProps<"input">, "id" | "className" | "aria-describedby" | "aria-invalid">;

function Field({
  label,
  hideLabel,
  hint,
  error,
  className,
  control,
}: Labelling & { control: (props: Control) => ReactNode }) {
  const id = useId();
  const note = error ?? hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div className={clsx("field", className)}>
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : undefined}>
        {label}
      </label>
      {control({ id, className: "input", "aria-describedby": noteId, "aria-invalid": Boolean(error) })}
      {note && (
        <span id={noteId} className={clsx("small", error ? "field-error" : "muted")}>
          {note}
        </span>
      )}
    </div>
  );
}

function split<T extends Labelling>({ label, hideLabel, hint, error, className, ...rest }: T) {
  return [{ label, hideLabel, hint, error, className }, rest] as const;
}

export function TextField(props: Labelling & ComponentProps<"input">) {
  const [labelling, rest] = split(props);
  return <Field {...labelling} control={(control) => <input {...rest} {...control} />} />;
}

export function TextArea(props: Labelling & ComponentProps<"textarea">) {
  const [labelling, rest] = split(props);
  return <Field {...labelling} control={(control) => <textarea {...rest} {...control} />} />;
}

export function SelectField(props: Labelling & ComponentProps<"select">) {
  const [labelling, rest] = split(props);
  return <Field {...labelling} control={(control) => <select {...rest} {...control} />} />;
}

export function Checkbox({
  label,
  hideLabel,
  ...rest
}: Pick<Labelling, "label" | "hideLabel"> & ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      <span className={hideLabel ? "visually-hidden" : undefined}>{label}</span>
    </label>
  );
}

interface SegmentedProps<T> {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
  render?: (option: T) => ReactNode;
}

/** One choice among a few, all in sight. */
export function Segmented<T extends string>({ label, options, value, onChange, render }: SegmentedProps<T>) {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {render ? render(option) : option}
        </label>
      ))}
    </div>
  );
}
