import { createStore } from "@/lib/store";
import { ApiError } from "./errors";

/** `signedOut`: the server answers and refuses the token, as it does after a restart. */
type State = "open" | "lost" | "signedOut";

export const connection = createStore<{ state: State; since: number }>({ state: "open", since: 0 });

export function setConnection(state: State) {
  if (state !== connection.get().state) connection.set({ state, since: performance.now() });
}

export const useConnectionState = () => connection.useValue().state;

/** A read is repeated when the server is back, but a write is not. Its failure then has to say what is true by now. */
export function useCurrentError(error: unknown): unknown {
  const { state, since } = connection.useValue();
  if (!(error instanceof ApiError) || error.time > since) return error;
  const unanswered = error.code === "server-unreachable" && state !== "lost";
  const refused = error.code === "unauthorized" && state === "open";
  if (!unanswered && !refused) return error;
  const nextStep = state === "open" ? "The connection is back, so try again." : "Sign in, and try again.";
  return new ApiError(error.code, "That was interrupted, and may not have been done.", nextStep);
}
