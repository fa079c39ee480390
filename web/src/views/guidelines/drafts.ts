import { useSyncExternalStore } from "react";

export interface Draft {
  text: string;
  /** Of the file that the edit began from. Null for a new file. */
  version: string | null;
}

// In the tab's storage, so that an edit survives a change of view and a reload.
const KEY = "guideline-drafts";

let drafts = JSON.parse(sessionStorage.getItem(KEY) ?? "{}") as Record<string, Draft>;
const listeners = new Set<() => void>();

addEventListener("beforeunload", (event) => {
  if (Object.keys(drafts).length) event.preventDefault();
});

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The unsaved edits, by file. */
export function useDrafts() {
  return useSyncExternalStore(subscribe, () => drafts);
}

export function setDraft(file: string, draft: Draft | null) {
  drafts = { ...drafts };
  if (draft) drafts[file] = draft;
  else delete drafts[file];
  listeners.forEach((listener) => listener());
  sessionStorage.setItem(KEY, JSON.stringify(drafts));
}

/** What was typed while the save was under way stays a draft, now of the saved file. */
export function markSaved(file: string, text: string | null, version: string | null) {
  const draft = drafts[file];
  setDraft(file, draft && draft.text !== text ? { text: draft.text, version } : null);
}
