"""The tables and targets of the benchmark of real bugs. A refuted finding finds nothing and needs no label."""

from collections import Counter, defaultdict

from quality_studio.formats.words import SEVERITIES, at_least


def add_scores(report, results, case_count, labels):
    """A case that was not read to the end, or not judged, is left out of every figure but the tokens."""
    scored = [result for result in results if result.complete and result.matches is not None]
    across_files = [result for result in scored if result.needs_another_file]
    groups = {
        "all": scored,
        "needs another file": across_files,
        "file-local": [result for result in scored if not result.needs_another_file],
        "in a shared call": [result for result in scored if result.shared],
        "read in parts": [result for result in scored if result.in_parts],
    }
    report.table("Cases", [_case_row(result) for result in scored])
    report.table("Recall by meaning, model-judged", [_recall_row(name, group) for name, group in groups.items()])
    report.table("Findings per file, neighbours included", _severity_rows(scored))
    report.table("Calls and tokens", _cost_rows(results))
    report.check("cases read and judged", len(scored), at_least=case_count)
    if scored:
        report.check("recall", _recall(scored), at_least=0.85)
    if across_files:
        report.check("recall of those that need another file", _recall(across_files), at_least=0.7)
    if labels is not None:
        _add_labelled(report, _counting_findings(scored), labels)


def _share(part, whole):
    if not whole:
        return None
    return part / whole


def _recall(results):
    return _share(sum(1 for result in results if result.found), len(results))


def _counting_findings(results):
    findings = []
    for result in results:
        findings += [finding for finding in result.findings if finding.counts]
    return findings


def _case_row(result):
    return {
        "case": result.case,
        "needs another file": result.needs_another_file,
        "files": len(result.paths),
        "in parts": result.in_parts,
        "findings": len(_counting_findings([result])),
        "found": result.found,
        "found, then refuted": bool(result.matches) and not result.found,
    }


def _recall_row(name, results):
    found = sum(1 for result in results if result.found)
    return {"group": name, "cases": len(results), "found": found, "recall": _recall(results)}


def _severity_rows(results):
    files = sum(len(result.paths) for result in results)
    severities = Counter(finding.severity for finding in _counting_findings(results))
    counts = {severity: severities[severity] for severity in SEVERITIES}
    counts["all"] = severities.total()
    return [{"severity": name, "findings": count, "per file": _share(count, files)} for name, count in counts.items()]


def _cost_rows(results):
    by_purpose = defaultdict(list)
    for result in results:
        for call in result.calls:
            by_purpose[call.purpose].append(call)
    return [_cost_row(purpose, by_purpose[purpose]) for purpose in sorted(by_purpose)]


def _cost_row(purpose, calls):
    """A call that reported no usage is counted beside the tokens, and not as free."""
    known = [call for call in calls if call.input_tokens is not None and call.output_tokens is not None]
    input_tokens = output_tokens = None
    if known:
        input_tokens = sum(call.input_tokens for call in known)
        output_tokens = sum(call.output_tokens for call in known)
    return {
        "purpose": purpose,
        "calls": len(calls),
        "input tokens": input_tokens,
        "output tokens": output_tokens,
        "calls with unknown tokens": len(calls) - len(known),
    }


def _add_labelled(report, findings, labels):
    severe = [finding for finding in findings if at_least(finding.severity, "medium")]
    high = [finding for finding in severe if finding.severity != "medium"]
    medium = [finding for finding in severe if finding.severity == "medium"]
    total = _label_row("medium or above", severe, labels)
    rows = [_label_row("critical and high", high, labels), _label_row("medium", medium, labels), total]
    report.table("Checked findings. Rated too high: of the real ones whose label has a severity", rows)
    report.check("findings of medium or above that have a label", total["labelled"], at_least=len(severe))
    if total["labelled"]:
        report.check("share of them that proved real", total["share real"], at_least=0.93)


def _label_row(name, findings, labels):
    labelled = [finding for finding in findings if finding.id in labels]
    real = [finding for finding in labelled if labels[finding.id].real]
    rated = [finding for finding in real if labels[finding.id].severity]
    too_high = [finding for finding in rated if not at_least(labels[finding.id].severity, finding.severity)]
    return {
        "severity": name,
        "findings": len(findings),
        "labelled": len(labelled),
        "real": len(real),
        "share real": _share(len(real), len(labelled)),
        "rated too high": len(too_high),
        "share too high": _share(len(too_high), len(rated)),
    }
