import { RangeSet, type Extension, type Range, type Text } from "@codemirror/state";
import { Decoration, EditorView, gutter, GutterMarker } from "@codemirror/view";
import type { Finding } from "../findings/finding";

export interface Lines {
  line: number;
  endLine?: number | null;
}

/** The findings that start on one line, most pressing first, and the element that shows them in the gutter. */
export interface Sign {
  line: number;
  findings: [Finding, ...Finding[]];
  element: HTMLElement;
}

export function signsOf(findings: Finding[]): Sign[] {
  const signs = new Map<number, Sign>();
  for (const finding of findings) {
    const { line } = finding;
    if (!line) continue;
    const sign = signs.get(line);
    if (sign) sign.findings.push(finding);
    else signs.set(line, { line, findings: [finding], element: document.createElement("span") });
  }
  return [...signs.values()];
}

class Marker extends GutterMarker {
  constructor(readonly element: HTMLElement) {
    super();
  }

  /** CodeMirror may draw a marker anew before it removes the old node, so each drawing gets a node of its own. */
  override toDOM() {
    const holder = document.createElement("div");
    holder.append(this.element);
    return holder;
  }
}

function lineMarks(doc: Text, { line, endLine }: Lines, attributes: Record<string, string>): Range<Decoration>[] {
  const mark = Decoration.line({ attributes });
  const length = Math.min(endLine ?? line, doc.lines) - line + 1;
  return Array.from({ length }, (_, offset) => mark.range(doc.line(line + offset).from));
}

function findingMarks(doc: Text, finding: Finding, line: number): Range<Decoration>[] {
  const loudness = finding.counts ? "code-flagged" : "code-dismissed";
  const marks = lineMarks(doc, { ...finding, line }, { class: loudness, "data-severity": finding.severity });
  if (finding.toRecheck) return marks; // its quote is the earlier code
  const quote = finding.quote?.trim().split("\n")[0];
  const { from, text } = doc.line(line);
  const column = quote ? text.indexOf(quote) : -1;
  if (!quote || column < 0) return marks;
  return [...marks, Decoration.mark({ class: "code-quote" }).range(from + column, from + column + quote.length)];
}

/** Text and findings arrive apart, so for a moment a finding can lie past the end. */
export function marksOf(signs: Sign[], focus: Lines | undefined, onSign: (sign: Sign) => void): Extension {
  const within = (doc: Text) => signs.filter(({ line }) => line <= doc.lines);
  return [
    EditorView.decorations.compute(["doc"], ({ doc }) => {
      const found = within(doc).flatMap(({ line, findings }) =>
        findings.toReversed().flatMap((finding) => findingMarks(doc, finding, line)),
      );
      return Decoration.set([...found, ...(focus ? lineMarks(doc, focus, { class: "code-focus" }) : [])], true);
    }),
    gutter({
      class: "code-signs",
      markers: ({ state: { doc } }) =>
        RangeSet.of(
          within(doc).map(({ line, element }) => new Marker(element).range(doc.line(line).from)),
          true,
        ),
      domEventHandlers: {
        click({ state }, block) {
          const sign = signs.find(({ line }) => line === state.doc.lineAt(block.from).number);
          if (sign) onSign(sign);
          return Boolean(sign);
        },
      },
    }),
  ];
}
