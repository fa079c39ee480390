import { Gavel, X } from "lucide-react";
import type { ReactNode } from "react";
import { formatNumber, plural } from "@/lib/format";
import { Button, Checkbox, IconButton } from "@/ui";
import { CopyTask } from "./CopyTask";
import { Choice, type FilterProps } from "./Filters";
import type { Row } from "./finding";
import type { Selection } from "./useInbox";

interface ListBarProps extends FilterProps {
  rows: Row[];
  selection: Selection;
  note: string | null;
  onTriage: () => void;
  children: ReactNode;
}

export function ListBar({ rows, selection, note, onTriage, children, ...filtering }: ListBarProps) {
  const { chosen } = selection;
  return (
    <div className="findings-bar">
      <div className="row">
        <Checkbox
          label="Select all that match"
          title="Select all that match (*)"
          hideLabel
          checked={selection.hasAll(rows)}
          disabled={!rows.length}
          onChange={() => selection.toggle(rows)}
        />
        <strong className="one-line number">
          {chosen.length ? `${formatNumber(chosen.length)} selected` : plural(rows.length, "finding")}
        </strong>
        {chosen.length > 0 && (
          <>
            <IconButton small icon={X} label="Clear the selection" onClick={selection.clear} />
            <Button small icon={Gavel} onClick={onTriage}>
              Triage
            </Button>
            <CopyTask small label="Copy" fingerprints={chosen} />
          </>
        )}
        <div className="push">{children}</div>
      </div>
      <div className="row">
        <Choice name="order" {...filtering} />
        <Choice name="group" {...filtering} />
      </div>
      {note && <p className="muted small wrap">{note}</p>}
    </div>
  );
}
