import { Plus } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Button, Card, ErrorNotice } from "@/ui";
import { filesRead } from "./files";

type Offer = Schemas["Offer"];

/** The rule files that the repository has for other tools. */
export function Offers({ offers, onAdded }: { offers: Offer[]; onAdded: (file: string) => void }) {
  const add = api.useMutation("post", "/api/guidelines/offers", {
    async onSuccess(added) {
      await filesRead();
      onAdded(added.guidelineFile);
    },
  });
  return (
    <Card title="Rule files" className="guidelines-offers">
      <div className="stack">
        <p className="muted">
          These files hold rules, and no reviewer gets them. Adding one writes a guideline that refers to it, so its
          rules stay in one place. A review that drifts is paid for again.
        </p>
        <ErrorNotice error={add.error} />
        <ul className="plain-list">
          {offers.map((offer) => (
            <li key={offer.file} className="row">
              <Cost offer={offer} />
              <Button
                className="push"
                icon={Plus}
                aria-label={`Add ${offer.file}`}
                disabled={Boolean(offer.problem) || add.isPending}
                busy={add.isPending && add.variables.body.file === offer.file}
                onClick={() => add.mutate({ body: { file: offer.file } })}
              >
                Add
              </Button>
            </li>
          ))}
        </ul>
      </div>
    </Card>
  );
}

function Cost({ offer }: { offer: Offer }) {
  const { file, description, problem, tokens = 0, drifting = 0, files = 0, paths = [] } = offer;
  return (
    <div className="wrap">
      <strong className="mono">{file}</strong> <span className="muted">{description}</span>
      {problem ? (
        <p className="field-error">It cannot be added: {problem}.</p>
      ) : (
        <>
          <p>
            {plural(tokens, "token")} a call · puts {drifting ? plural(drifting, "review") : "no review"} into drift
          </p>
          <p className="muted small">
            Applies to {paths.join(", ") || "every path"} ({plural(files, "file")})
          </p>
        </>
      )}
    </div>
  );
}
