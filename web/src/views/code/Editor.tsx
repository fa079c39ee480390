import { standardKeymap } from "@codemirror/commands";
import { forceParsing, syntaxTreeAvailable, language as grammar } from "@codemirror/language";
import { diff, getChunks, unifiedMergeView } from "@codemirror/merge";
import { search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import { createPortal } from "react-dom";
import { editorBase, loadLanguage } from "@/editor/base";
import { SeverityMark } from "@/ui";
import type { Finding } from "../findings/finding";
import { marksOf, signsOf, type Lines, type Sign } from "./marks";

const [language, marks, changes] = [new Compartment(), new Compartment(), new Compartment()];
const DIFF = { timeout: 200 };

/** CodeMirror parses only while the browser is idle, which leaves a jump far into a file without colours for long. */
const colourWhatIsInSight = EditorView.updateListener.of(({ view, state, startState, viewportChanged }) => {
  const lacking = () =>
    view.dom.isConnected && view.state.facet(grammar) && !syntaxTreeAvailable(view.state, view.viewport.to);
  const parse = () => lacking() && !forceParsing(view, view.viewport.to, 25) && setTimeout(parse);
  if (viewportChanged || state.facet(grammar) !== startState.facet(grammar))
    requestAnimationFrame(() => setTimeout(parse));
});

interface EditorProps {
  path: string;
  text: string;
  /** An earlier text, to show the changes since. */
  original?: string;
  findings: Finding[];
  focus?: Lines;
  /** The editor scrolls to the focus when this changes, and not when an edit merely moves it. */
  focusKey: string;
  onFinding: (finding: Finding) => void;
}

/** Read-only. Give it the path as its key. */
export function Editor({ path, text, original, findings, focus, focusKey, onFinding }: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);
  const signs = useMemo(() => signsOf(findings), [findings]);
  const { line, endLine } = focus ?? {};
  const currentText = useEffectEvent(() => text);
  const onSign = useEffectEvent((sign: Sign) => onFinding(sign.findings[0]));

  useLayoutEffect(() => {
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: currentText(),
      extensions: [
        editorBase,
        EditorState.readOnly.of(true),
        EditorView.contentAttributes.of({ "aria-label": `Source of ${path}`, tabindex: "0", inputmode: "none" }),
        colourWhatIsInSight,
        lineNumbers(),
        highlightSpecialChars(),
        search({ top: true }),
        keymap.of([...searchKeymap, ...standardKeymap]),
        [language, marks, changes].map((part) => part.of([])),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [path]);

  useEffect(() => {
    const view = editor.current;
    void loadLanguage(path).then((found) => view?.dispatch({ effects: language.reconfigure(found) }));
  }, [path]);

  // Only what differs is replaced, so that the lines in sight stay in sight.
  const shown = useRef(text);
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || shown.current === text) return;
    shown.current = text;
    const after = view.state.toText(text).toString();
    const edits = view.state.changes(
      diff(view.state.doc.toString(), after, DIFF).map(({ fromA, toA, fromB, toB }) => ({
        from: fromA,
        to: toA,
        insert: after.slice(fromB, toB),
      })),
    );
    view.dispatch({ changes: edits, effects: view.scrollSnapshot().map(edits) });
  }, [text]);

  useLayoutEffect(() => {
    const found = marksOf(signs, line ? { line, endLine } : undefined, (sign) => onSign(sign));
    editor.current?.dispatch({ effects: marks.reconfigure(found) });
  }, [signs, line, endLine]);

  useLayoutEffect(() => {
    if (original === undefined) return;
    const view = editor.current;
    const options = { original, mergeControls: false, diffConfig: DIFF, collapseUnchanged: { margin: 4 } };
    view?.dispatch({ effects: changes.reconfigure(unifiedMergeView(options)) });
    return () => view?.dispatch({ effects: changes.reconfigure([]) });
  }, [original, text]);

  useLayoutEffect(() => {
    const view = editor.current;
    const first = view && getChunks(view.state)?.chunks[0];
    if (first)
      view.dispatch({
        effects: EditorView.scrollIntoView(Math.min(first.fromB, view.state.doc.length), { y: "center" }),
      });
  }, [original]);

  const scroll = useEffectEvent(() => {
    const view = editor.current;
    if (!view || !line) return;
    const anchor = view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  });
  const placed = line !== undefined;
  useLayoutEffect(() => scroll(), [focusKey, placed]);

  return (
    <div ref={host} className="code-editor">
      {signs.map(({ line, findings, element }) =>
        createPortal(
          <span className="code-sign" data-quiet={!findings.some((finding) => finding.counts)}>
            <SeverityMark severity={findings[0].severity} compact />
            <span title={findings.map(({ title }) => title).join("\n")} />
          </span>,
          element,
          line,
        ),
      )}
    </div>
  );
}
