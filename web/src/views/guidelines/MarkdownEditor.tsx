import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { markdown } from "@codemirror/lang-markdown";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { editorBase } from "@/editor/base";

interface MarkdownEditorProps {
  text: string;
  onChange: (text: string) => void;
  onSave: () => void;
}

/** A new `text` from outside is one more step of the history, so undo brings back a discarded edit. */
export function MarkdownEditor({ text, onChange, onSave }: MarkdownEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const save = useEffectEvent(onSave);
  const firstText = useEffectEvent(() => text);

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc: firstText(),
      extensions: [
        editorBase,
        lineNumbers(),
        history(),
        // Otherwise the front matter reads as a heading, underlined by its closing dashes.
        markdown({ extensions: { remove: ["SetextHeading"] } }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Text of the guideline", tabindex: "0" }),
        keymap.of([{ key: "Mod-s", run: () => (save(), true) }, ...defaultKeymap, ...historyKeymap]),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((one) => one.annotation(Transaction.remote))) {
            changed(state.doc.toString());
          }
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    view.current?.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: Transaction.remote.of(true),
    });
  }, [text]);

  return <div ref={parent} className="guidelines-text" />;
}
