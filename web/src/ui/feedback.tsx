import { CircleAlert, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCurrentError } from "@/api/connection";
import { ApiError } from "@/api/errors";
import { Button } from "./Button";

interface Message {
  action?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, action, children }: Message & { icon?: LucideIcon; title: string }) {
  return (
    <div className="empty">
      {Icon && <Icon aria-hidden />}
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
      {action}
    </div>
  );
}

const NOTICE_ICONS = { neutral: Info, warning: TriangleAlert, danger: CircleAlert };

export function Notice({ tone = "neutral", action, children }: Message & { tone?: keyof typeof NOTICE_ICONS }) {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
      <Icon aria-hidden />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" aria-hidden />
      {label}…
    </div>
  );
}

/** Messages put commands in backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

/** A failure's cause and next step. Renders nothing without an error, so it can take `mutation.error` as it is. */
export function ErrorNotice({ error: failure, onRetry }: { error: unknown; onRetry?: () => unknown }) {
  const error = useCurrentError(failure);
  if (!error) return null;
  const retry = onRetry && (
    <Button small onClick={() => void onRetry()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="danger" action={retry}>
      <strong>
        <Prose text={error instanceof Error ? error.message : "Something failed."} />
      </strong>
      {error instanceof ApiError && (
        <p>
          <Prose text={error.nextStep} /> <code className="muted">({error.code})</code>
        </p>
      )}
    </Notice>
  );
}

interface QueryProps<T> {
  of: { data: T | undefined; error: unknown; refetch: () => unknown };
  loading?: string;
  children: (data: T) => ReactNode;
}

/** Shows a request's data, or that it is loading, or why it failed. A failed refetch hides the older data. */
export function Query<T>({ of: query, loading, children }: QueryProps<T>) {
  if (query.error) return <ErrorNotice error={query.error} onRetry={query.refetch} />;
  return query.data === undefined ? <Loading label={loading} /> : children(query.data);
}
