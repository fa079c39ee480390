"""What a change did to the rules: scope, guidelines, triage and settings."""

from collections.abc import Iterator

from quality_studio.changes import reach
from quality_studio.changes.commit_pair import CommitPair, is_source
from quality_studio.changes.units import shown
from quality_studio.formats import layout
from quality_studio.formats.change import PolicyChange
from quality_studio.system.text import printable


def policy_changes(change: CommitPair) -> list[PolicyChange]:
    found = (*_rule_files(change), *_scope(change), *_triage(change))
    return [PolicyChange(item.subject, printable(item.path), shown(item.description)) for item in found]


def _rule_files(change: CommitPair) -> Iterator[PolicyChange]:
    trees = [side.tree for side in (change.before, change.after) if side]
    scope_files = reach.scope_files(change.differences, trees)
    for item in change.differences:
        done = "changed" if item.old and item.new else "added" if item.new else "deleted"
        if any(version.path in scope_files for version in item.versions):
            yield PolicyChange("scope", item.path, done)
        elif layout.is_within(item.path, layout.GUIDELINES):
            yield PolicyChange("guideline", item.path, done)
        elif item.path == layout.CONFIG:
            yield PolicyChange("settings", item.path, done)
    for problem in change.after.problems:
        if not change.before or problem not in change.before.problems:
            yield PolicyChange("settings", layout.FOLDER, f"the defaults stand in for a broken file: {problem}")


def _scope(change: CommitPair) -> Iterator[PolicyChange]:
    for path, source in change.after.listed.items():
        was = change.source_before(path)
        if was and is_source(was) and not is_source(source):
            yield PolicyChange("scope", path, f"taken out of scope: {source.reason}")
        elif was and not is_source(was) and is_source(source) and was.category != "empty":
            yield PolicyChange("scope", path, "brought into scope")


def _triage(change: CommitPair) -> Iterator[PolicyChange]:
    for file in sorted({*change.old.decisions, *change.new.decisions}):
        if now := change.new.decisions.get(file):
            until = f" until {now.until}" if now.until else ""
            yield PolicyChange("triage", now.path, f"{now.title}: {now.state}{until} by {now.author}: {now.reason}")
        else:
            was = change.old.decisions[file]
            yield PolicyChange("triage", was.path, f"{was.title}: no longer {was.state}")
