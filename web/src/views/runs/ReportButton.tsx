import { Download } from "lucide-react";
import { useState } from "react";
import { client } from "@/api/client";
import { useMutation } from "@tanstack/react-query";
import { Button, Dialog, ErrorNotice, Segmented } from "@/ui";

const FORMATS = {
  html: ["HTML", "One page to read or send."],
  markdown: ["Markdown", "For a pull request or a wiki."],
  json: ["JSON", "For your own scripts."],
  sarif: ["SARIF", "For code scanning and editors."],
  gitlab: ["GitLab", "For GitLab's code quality widget."],
} as const;

type Format = keyof typeof FORMATS;

/** Fetched, not linked: the browser would save a failure as if it were the report. */
async function download(format: Format, run?: string) {
  const { data, response } = await client.GET("/api/report", { params: { query: { format, run } }, parseAs: "blob" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(data ?? new Blob());
  link.download = /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1] ?? "";
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Of one run, or else of the repository as it is. */
export function ReportButton({ run }: { run?: string }) {
  const [open, setOpen] = useState(false);
  const [format, setFormat] = useState<Format>("html");
  const report = useMutation({ mutationFn: () => download(format, run), onSuccess: () => setOpen(false) });
  const footer = (
    <Button variant="primary" icon={Download} busy={report.isPending} onClick={() => report.mutate()}>
      Download
    </Button>
  );
  return (
    <>
      <Button icon={Download} onClick={() => setOpen(true)}>
        Report
      </Button>
      {open && (
        <Dialog
          title={run ? "Report of this run" : "Report of the repository"}
          onClose={() => setOpen(false)}
          footer={footer}
        >
          <div className="stack">
            <div>
              <Segmented
                label="Format"
                options={Object.keys(FORMATS) as Format[]}
                value={format}
                onChange={setFormat}
                render={(name) => FORMATS[name][0]}
              />
            </div>
            <p className="muted">{FORMATS[format][1]}</p>
            <ErrorNotice error={report.error} />
          </div>
        </Dialog>
      )}
    </>
  );
}
