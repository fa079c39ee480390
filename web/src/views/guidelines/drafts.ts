import { createStore } from "@/lib/store";

interface Draft {
  text: string;
  /** Of the file that the edit began from. Null for a new file. */
  version: string | null;
}

// In the tab's storage, so that an edit survives a change of view and a reload.
const KEY = "guideline-drafts";

const store = createStore(JSON.parse(sessionStorage.getItem(KEY) ?? "{}") as Record<string, Draft>);

addEventListener("beforeunload", (event) => {
  if (Object.keys(store.get()).length) event.preventDefault();
});

/** The unsaved edits, by file. */
export const useDrafts = store.useValue;

export function setDraft(file: string, draft: Draft | null) {
  const drafts = { ...store.get() };
  if (draft) drafts[file] = draft;
  else delete drafts[file];
  store.set(drafts);
  sessionStorage.setItem(KEY, JSON.stringify(drafts));
}

/** What was typed while the save was under way stays a draft, now of the saved file. */
export function markSaved(file: string, text: string | null, version: string | null) {
  const draft = store.get()[file];
  setDraft(file, draft && draft.text !== text ? { text: draft.text, version } : null);
}
