import { LanguageDescription, type LanguageSupport } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { tags } from "@lezer/highlight";

/** What takes each of the `--syntax-` colours. */
export const SYNTAX_COLOURS = {
  keyword: [tags.keyword],
  string: [tags.string, tags.regexp, tags.monospace],
  number: [tags.number, tags.bool, tags.null, tags.atom],
  name: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.link],
  type: [tags.typeName, tags.className, tags.tagName],
  comment: [tags.comment, tags.meta],
};

/** Fetches the grammar for a file's name, if there is one. */
export async function findLanguage(path: string): Promise<LanguageSupport | undefined> {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const found =
    LanguageDescription.matchFilename(languages, name) ??
    LanguageDescription.matchFilename(languages, name.toLowerCase());
  return found?.load();
}
