import { parser as commonMark } from "@lezer/markdown";
import { memo, type ReactNode } from "react";

// Whatever is not parsed stays as it was written. So no HTML, link or image exists, and `# x` or `a\*b` keep their signs.
const parser = commonMark.configure({
  remove: [
    ...["HTMLBlock", "LinkReference", "ATXHeading", "SetextHeading", "HorizontalRule", "Blockquote"],
    ...["HTMLTag", "Link", "Image", "LinkEnd", "Entity", "Escape", "HardBreak"],
  ],
});
type Node = ReturnType<typeof parser.parse>["topNode"];

const LONGEST = 20_000;
const DEEPEST = 6;

/** What a reviewer wrote, with its paragraphs, lists and code. */
export const ReviewerText = memo(function ReviewerText({ text }: { text: string }) {
  return <div className="reviewer-text">{blocksOf(text)}</div>;
});

function blocksOf(text: string): ReactNode {
  if (text.length > LONGEST) return <p>{text}</p>;
  try {
    return blocks(text, parser.parse(text).topNode, 0);
  } catch {
    return <p>{text}</p>; // nested too deeply for the parser
  }
}

function childrenOf(node: Node): Node[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

const textOf = (text: string, node: Node | null) => (node ? text.slice(node.from, node.to) : "");

function blocks(text: string, parent: Node, depth: number): ReactNode[] {
  return childrenOf(parent).map((node) => {
    if (node.name === "ListMark") return null;
    if (node.name === "FencedCode" || node.name === "CodeBlock") {
      return <pre key={node.from}>{node.getChildren("CodeText").map((part) => textOf(text, part))}</pre>;
    }
    if (node.name === "BulletList" && depth < DEEPEST) return <ul key={node.from}>{items(text, node, depth)}</ul>;
    if (node.name === "OrderedList" && depth < DEEPEST) return <ol key={node.from}>{items(text, node, depth)}</ol>;
    return (
      <p key={node.from}>{node.name === "Paragraph" ? inline(text, node, node.from, node.to) : textOf(text, node)}</p>
    );
  });
}

function items(text: string, list: Node, depth: number): ReactNode[] {
  return list.getChildren("ListItem").map((item) => {
    const number = parseInt(textOf(text, item.getChild("ListMark")));
    return (
      <li key={item.from} value={Number.isNaN(number) ? undefined : number}>
        {blocks(text, item, depth + 1)}
      </li>
    );
  });
}

function inline(text: string, parent: Node, from: number, to: number): ReactNode[] {
  const parts: ReactNode[] = [];
  let position = from;
  for (const node of childrenOf(parent)) {
    if (node.from < from || node.to > to) continue;
    parts.push(text.slice(position, node.from), span(text, node));
    position = node.to;
  }
  return [...parts, text.slice(position, to)];
}

function span(text: string, node: Node): ReactNode {
  const from = node.firstChild?.to ?? node.from;
  const to = node.lastChild?.from ?? node.to;
  if (node.name === "InlineCode") return <code key={node.from}>{text.slice(from, to)}</code>;
  if (isBold(text, node)) return <strong key={node.from}>{inline(text, node, from, to)}</strong>;
  return inline(text, node, node.from, node.to);
}

/** `__init__`, `*args` and `a**2 + b**2` are code, so only two stars around whole words are taken for emphasis. */
function isBold(text: string, node: Node): boolean {
  const around = text.charAt(node.from - 1) + text.charAt(node.to);
  return node.name === "StrongEmphasis" && text[node.from] === "*" && !/[\w/]/.test(around);
}
