import clsx from "clsx";
import { Fragment, useId, type ReactNode } from "react";
import { formatAgo, formatTime, UNKNOWN } from "@/lib/format";
import { useTitle } from "@/lib/useTitle";

interface Section {
  title: string;
  /** A few quiet words beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children?: ReactNode;
}

/** A view's heading, document title and margins. With `fill` it is as high as the window, for a list that scrolls. */
export function Page({ title, note, actions, fill, className, children }: Section & { fill?: boolean }) {
  useTitle(title);
  return (
    <div className={clsx("page", { fill }, className)}>
      <header className="page-header">
        <h1 className="wrap">{title}</h1>
        {note && <div className="muted">{note}</div>}
        {actions && <div className="row wrapping push">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

/** `flush` drops the padding, for a table. */
export function Card({ title, note, actions, flush, className, children }: Partial<Section> & { flush?: boolean }) {
  const id = useId();
  return (
    <section className={clsx("card", className)} aria-labelledby={title && id}>
      {title && (
        <header>
          <h2 id={id}>{title}</h2>
          {note && <div className="muted small">{note}</div>}
          {actions && <div className="row push">{actions}</div>}
        </header>
      )}
      <div className={clsx("card-body", { flush })}>{children}</div>
    </section>
  );
}

/** Names and values. An entry whose value is `undefined` or `false` is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined && value !== false)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value ?? UNKNOWN}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Time({ value }: { value: string | null | undefined }) {
  return (
    <time dateTime={value ?? undefined} title={formatTime(value)}>
      {formatAgo(value)}
    </time>
  );
}
