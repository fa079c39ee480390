import { Check, ClipboardCopy } from "lucide-react";
import { useState } from "react";
import { client } from "@/api/client";
import { Button, Dialog, ErrorNotice } from "@/ui";

export function CopyTask({ fingerprints, small }: { fingerprints: string[]; small?: boolean }) {
  const [copied, setCopied] = useState<string>();
  const [error, setError] = useState<unknown>();
  const done = copied === fingerprints.join();

  async function copy() {
    const { data } = await client.POST("/api/findings/task", { body: { fingerprints } });
    await navigator.clipboard.writeText(data?.text ?? "");
    setCopied(fingerprints.join());
  }

  return (
    <>
      <Button
        small={small}
        icon={done ? Check : ClipboardCopy}
        disabled={!fingerprints.length}
        aria-live="polite"
        onClick={() => void copy().catch(setError)}
        onBlur={() => setCopied(undefined)}
      >
        {done ? "Copied" : "Copy as a task for an agent"}
      </Button>
      {error !== undefined && (
        <Dialog title="Nothing was copied" onClose={() => setError(undefined)}>
          <ErrorNotice error={error} />
        </Dialog>
      )}
    </>
  );
}
