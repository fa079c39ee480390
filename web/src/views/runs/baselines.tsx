import { PinOff } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { KINDS, type Kind } from "@/lib/words";
import { Button, ErrorNotice, Notice, Prose } from "@/ui";

export const useUnpin = () => api.useMutation("delete", "/api/baselines/{kind}");

export function UnreadableBaselines({ list, kinds = KINDS }: { list?: Schemas["RunList"]; kinds?: readonly Kind[] }) {
  const unpin = useUnpin();

  function notice(kind: Kind) {
    const problem = list?.unreadableBaselines[kind];
    if (!problem) return null;
    const action = (
      <Button small icon={PinOff} busy={unpin.isPending} onClick={() => unpin.mutate({ params: { path: { kind } } })}>
        Unpin
      </Button>
    );
    return (
      <Notice key={kind} tone="warning" action={action}>
        <strong>The {kind} baseline cannot be read.</strong> <Prose text={`${problem.cause} ${problem.nextStep}`} />
      </Notice>
    );
  }

  return (
    <>
      {kinds.map(notice)}
      <ErrorNotice error={unpin.error} />
    </>
  );
}
