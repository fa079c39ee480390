import { CircleDashed } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { capitalize, formatSeen } from "@/lib/format";
import { codeUrl, launcherUrl, PROJECT_ID } from "@/lib/urls";
import type { Kind } from "@/lib/words";
import { Card, EmptyState, Grade, LinkButton, Prose, Query, StateMark, Time } from "@/ui";
import { Aspects, ReviewerText } from "@/views/parts";

export function ProjectReview({ kind }: { kind: Kind }) {
  const project = api.useQuery("get", "/api/unit", { params: { query: { id: PROJECT_ID } } });
  const details = project.data?.statements[kind] && (
    <Link href={codeUrl({ unit: PROJECT_ID, kind })} className="small">
      Whole review
    </Link>
  );
  return (
    <Card title="Project review" note={kind} actions={details}>
      <Query of={project}>{(unit) => <Content kind={kind} unit={unit} />}</Query>
    </Card>
  );
}

function Content({ kind, unit }: { kind: Kind; unit: Schemas["UnitView"] }) {
  const review = unit.statements[kind];
  const status = unit.node.statuses[kind];
  const launcher = launcherUrl({ kind, level: "project" });
  if (!review || !status) {
    const title = status?.state === "invalid" ? "The review cannot be read" : "No review yet";
    return (
      <EmptyState
        icon={CircleDashed}
        title={title}
        action={<LinkButton href={launcher}>Review the project</LinkButton>}
      >
        {status?.reason
          ? capitalize(status.reason)
          : "A reviewer judges the shape of the whole system. It is never computed from the files' grades."}
      </EmptyState>
    );
  }
  const { reviewer, reading } = review;
  return (
    <div className="stack">
      <div className="row wrapping">
        <Grade score={status.score} state={status.state} size="large" />
        <StateMark state={status.state} />
        {status.state !== "fresh" && (
          <Link href={launcher} className="small">
            Review again
          </Link>
        )}
      </div>
      {status.scoreCause && (
        <p>
          <strong>
            {status.score} {status.scoreCause}
          </strong>
          , {status.recordedScore} as reviewed.
        </p>
      )}
      <ReviewerText text={review.summary} />
      <Aspects aspects={review.aspects} state={status.state} />
      <p className="muted small wrap">
        By {reviewer.model || reviewer.agent}, <Time value={review.reviewedAt} />.{" "}
        {status.reason ? (
          <Prose text={`${capitalize(status.reason)}.`} />
        ) : (
          reading?.shareSeen != null && `It saw ${formatSeen(reading.shareSeen)} of the source.`
        )}
      </p>
    </div>
  );
}
