import { highlightCode, tagHighlighter } from "@lezer/highlight";
import { findLanguage, SYNTAX_COLOURS } from "./languages";

interface Token {
  text: string;
  style: string;
}

const highlighter = tagHighlighter(
  Object.entries(SYNTAX_COLOURS).map(([name, tag]) => ({ tag, class: `syntax-${name}` })),
);

/** The coloured pieces of each line, for code outside an editor. Null if the file has no grammar. */
export async function tokensOf(path: string, lines: string[]): Promise<Token[][] | null> {
  const support = await findLanguage(path);
  if (!support) return null;
  const code = lines.join("\n");
  const tokens: Token[][] = [[]];
  const add = (text: string, style: string) => tokens.at(-1)?.push({ text, style });
  highlightCode(code, support.language.parser.parse(code), highlighter, add, () => tokens.push([]));
  return tokens;
}
