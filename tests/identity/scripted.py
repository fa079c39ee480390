"""Reviews whose answers a test dictates, and short ways to ask what became of the findings."""

from dataclasses import dataclass, replace
from functools import partial

from tests.identity.prompts import earlier_findings, finding_answer, unit_answer, verification_answer
from tests.support.reviewer import units_in


@dataclass(frozen=True)
class Defect:
    """What the reviewer reports on each shown line that holds `code`."""

    code: str
    title: str
    severity: str = "high"
    problem: str = "It fails on some input."
    quote: str | None = None  # if it is not `code`
    same_as: str | None = None  # the title of the earlier finding that it is said to be

    def but(self, **changes):
        return replace(self, **changes)


def review(project, *arguments, **script):
    """Runs a review with the answers that `answer_to` gives for the script. The model keeps only its calls."""
    project.model.answer = partial(answer_to, **script)
    project.model.calls.clear()
    return project.review(*arguments)


def answer_to(call, reports=(), withdraws=(), refutes=(), score=None):
    """Returns an answer that reports, withdraws and refutes these defects, and says nothing of any other."""
    units = units_in(call)
    if not units:
        return verification_answer(call, lambda text: any(defect.title in text for defect in refutes))
    answers = {}
    for unit in units:
        ids = {earlier.title: earlier.id for earlier in earlier_findings(unit)}
        withdrawn = [ids.get(defect.title) for defect in withdraws]
        answers[unit.key] = unit_answer(call, _findings_in(call, unit, reports, ids), withdrawn)
        if score is not None:
            answers[unit.key]["score"] = score
    return answers


def _findings_in(call, unit, defects, ids_by_title):
    findings = []
    for path, number, text in unit.lines:
        for defect in defects:
            if defect.code not in text:
                continue
            finding = finding_answer(
                call,
                path=path,
                quote=defect.quote or defect.code,
                line=number,
                endLine=number,
                title=defect.title,
                problem=defect.problem,
                severity=defect.severity,
                sameAs=ids_by_title.get(defect.same_as),
            )
            findings.append(finding)
    return findings


def shown_earlier(project, defect):
    """Returns the first call of the last review that listed the defect as an earlier finding, and that entry."""
    for call in project.model.calls:
        for unit in units_in(call):
            for earlier in earlier_findings(unit):
                if earlier.title == defect.title:
                    return call, earlier
    raise AssertionError(f"No prompt listed {defect.title!r} with an id.")


def listed(project, defect):
    """Returns the one finding that has the defect's title, whether it counts or not."""
    findings = project.findings("--all")
    matches = [finding for finding in findings if finding["title"] == defect.title]
    assert len(matches) == 1, f"{defect.title!r} is not once among {[finding['title'] for finding in findings]}"
    return matches[0]


def id_of(project, defect):
    return listed(project, defect)["fingerprint"]


def place_of(project, defect):
    finding = listed(project, defect)
    return finding["path"], finding["line"]


def counting(project):
    """Returns the sorted ids of the findings that count."""
    return sorted(finding["fingerprint"] for finding in project.findings())


def counting_titles(project):
    return sorted(finding["title"] for finding in project.findings())


def dismiss(project, defect, state="waived"):
    fingerprint = id_of(project, defect)
    project.ask("triage", fingerprint, state, "--reason", "The input is trusted")
    return fingerprint


def line_of(project, path, code):
    text = project.read(path)
    return text[: text.index(code)].count("\n") + 1


def report_fails_on_high(project):
    """Says whether a finding fails the gate. It also fails where no review is fresh, so this adds one that is."""
    project.write({"spare/clean.py": "clean = True\n"})
    review(project, "spare/clean.py")
    result = project.quality("report", "--fail-on", "high")
    assert result.code in (0, 1), result.err
    return result.code == 1


def commit_and_diff(project):
    """Commits what is there, and returns the change review of that commit."""
    project.commit()
    [change] = project.ask("diff", "--last", 1, "--no-agent", "--no-write")["changes"]
    return change


def ids_in(change, fate):
    return sorted(finding["fingerprint"] for finding in change["delta"]["findings"][fate])


def padding(count, name="step"):
    """Returns harmless functions. With 60, a small edit is sent as a change. With 1,500, a file is read in parts."""
    return "".join(f"def {name}_{number}(value):\n    return value * {number}\n\n\n" for number in range(count))
