"""The truth about a made-up repository: its code, the defects in it, and what has been said of each."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class PlantedDefect:
    titles: list[str]  # every wording that it has had, the latest last
    severity: str
    reporting_levels: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    decisions: dict[str, str] = field(default_factory=dict)  # by id
    withdrawn: bool = False
    refuted: bool = False  # and the function that the verifier saw is unchanged


@dataclass(eq=False)
class Statement:
    """A call that has one or more defects."""

    callee: str
    defects: list[PlantedDefect]
    edits: int = 0
    removed: bool = False


@dataclass(eq=False)
class Function:
    name: str
    word: str  # makes its harmless lines unlike those of any other function
    statements: list[Statement]
    guarded: bool
    edits: int = 0

    @property
    def defects(self):
        defects = []
        for statement in self.statements:
            defects += statement.defects
        return defects

    def end_refutations(self):
        for defect in self.defects:
            defect.refuted = False


@dataclass(eq=False)
class CodeFile:
    path: str
    padding: str  # harmless functions, which decide whether a re-review reads the change or the whole file
    functions: list[Function]
    comment_lines: int = 0
    quote_mark: str = "'"
    wrapped: bool = False

    def text_of(self, statement):
        arguments = f"data, {self.quote_mark}mode {statement.edits}{self.quote_mark}"
        if self.wrapped:
            return f"{statement.callee}(\n        {arguments},\n    )"
        return f"{statement.callee}({arguments})"

    def render(self):
        """Returns the text, and the statements by the number of their first line."""
        text = "import os\n" + "# A note.\n" * self.comment_lines + "\n\n"
        statements = {}
        for function in self.functions:
            word = function.word
            text += f"def {function.name}(data):\n"
            text += f"    {word}_state = open_{word}(data)\n"
            text += f"    {word}_state.start({self.quote_mark}{word}{self.quote_mark})\n"
            if function.guarded:
                text += f"    require_safe_{word}(data)\n"
            for statement in function.statements:
                if not statement.removed:
                    statements[text.count("\n") + 1] = statement
                    text += f"    {self.text_of(statement)}\n"
            text += f"    {word}_state.retries = {function.edits}\n"
            text += f"    close_{word}({word}_state)\n"
            text += f"    return {word}_state.result\n\n\n"
        return text + self.padding, statements


class Truth:
    def __init__(self):
        self.files = []
        self.defects_by_title = {}

    def file_at(self, path):
        [file] = [file for file in self.files if file.path == path]
        return file

    def functions(self):
        """Returns each function that exists today, with its file."""
        pairs = []
        for file in self.files:
            for function in file.functions:
                pairs.append((file, function))
        return pairs

    def check(self, listed, counting):
        """Compares the truth with all listed findings and with those that count, and learns the new ids."""
        findings_by_defect = {}
        for finding in listed:
            defect = self.defects_by_title[finding["title"]]
            findings_by_defect.setdefault(defect, []).append(finding)
            decided = defect.decisions.get(finding["fingerprint"], "open")
            assert finding["state"] == decided, f"{_name(finding)} is {finding['state']}, and should be {decided}"

        counted = {(finding["fingerprint"], self.defects_by_title[finding["title"]]) for finding in counting}
        for file, function in self.functions():
            for defect in function.defects:
                if defect.reporting_levels and not defect.withdrawn:
                    _check_standing(defect, file, findings_by_defect.get(defect, []), counted)


def _check_standing(defect, file, findings, counted):
    """Checks a defect that was reported and never withdrawn, and whose function exists."""
    assert findings, f"{defect.titles} in {file.path} is not listed"
    ids = {finding["fingerprint"] for finding in findings}
    assert defect.ids <= ids, f"{defect.titles} lost the ids {defect.ids - ids}, and has {ids}"
    # Two levels may word one defect differently, and in doubt two reports are two findings.
    assert len(ids) <= len(defect.reporting_levels), f"{defect.titles} has too many ids: {ids}"
    defect.ids = ids
    for finding in findings:
        is_dismissed = finding["state"] in ("waived", "false-positive")
        if not is_dismissed and not defect.refuted:
            assert (finding["fingerprint"], defect) in counted, f"{_name(finding)} does not count: {finding}"
        assert not finding.get("codeGone"), f"the code of {_name(finding)} is said to be gone"
        assert finding["path"] == file.path, f"{_name(finding)} belongs in {file.path}"


def _name(finding):
    return f"{finding['title']!r} ({finding['fingerprint'][:19]} at {finding['path']}:{finding['line']})"
