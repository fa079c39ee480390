"""A reviewer who knows the truth, and tells as much of it as its mood allows."""

from tests.identity.prompts import earlier_findings, finding_answer, level_of, unit_answer, verification_answer
from tests.support.reviewer import units_in

# Every mood but the first reports the defects that it sees for the first time.
MOODS = ("silent", "brief", "repeating", "referring", "rewording", "withdrawing")


class MoodyReviewer:
    """Answers the calls of one review. They arrive in any order, so it draws no random numbers."""

    def __init__(self, truth, mood, chosen=(), only=None):
        self.truth = truth
        self.mood = mood
        self.chosen = chosen  # the defects that it rewords or withdraws
        self.only = only  # if set, the one defect that it sees
        self.deeds = []

    def __call__(self, call):
        units = units_in(call)
        if not units:
            return verification_answer(call, self._refute)
        return {unit.key: self._review(call, unit) for unit in units}

    def _review(self, call, unit):
        shown = {}
        for earlier in earlier_findings(unit):
            shown.setdefault(self.truth.defects_by_title[earlier.title], earlier)
        if self.mood == "silent":
            return unit_answer(call, [], [])

        withdrawn = {}
        if self.mood == "withdrawing":
            withdrawn = {earlier.id: defect for defect, earlier in shown.items() if defect in self.chosen}
        answer = unit_answer(call, self._findings(call, unit, shown), list(withdrawn))
        for finding_id in answer.get("withdrawn", []):
            withdrawn[finding_id].withdrawn = True
            self.deeds.append(f"withdrew {withdrawn[finding_id].titles[0]!r}")
        return answer

    def _findings(self, call, unit, shown):
        file = self.truth.file_at(unit.path)
        _, statements = file.render()
        findings = []
        for _, number, _ in unit.lines:
            if number not in statements:
                continue
            statement = statements[number]
            quote = file.text_of(statement)
            for defect in statement.defects:
                wording = self._wording(statement, defect, shown.get(defect), level_of(call, unit))
                if wording is None:
                    continue
                defect.reporting_levels.add(level_of(call, unit))
                self.deeds.append(f"reported {wording} at {unit.path}:{number}")
                place = {"quote": quote, "line": number, "endLine": number + quote.count("\n")}
                findings.append(finding_answer(call, severity=defect.severity, **place, **wording))
        return findings

    def _wording(self, statement, defect, earlier, level):
        """Returns the title and `sameAs` of a report, or None if the defect goes unmentioned."""
        if defect.withdrawn or self.only not in (None, defect):
            return None
        if earlier is None:
            if level in defect.reporting_levels and self.mood == "brief":
                return None
            return {"title": defect.titles[-1]}
        if self.mood in ("brief", "withdrawing"):
            return None
        if self.mood == "rewording" and defect in self.chosen:
            return {"title": defect.titles[-1], "sameAs": earlier.id}
        if self.mood == "repeating" and not statement.edits:
            return {"title": earlier.title}
        return {"title": earlier.title, "sameAs": earlier.id}

    def _refute(self, text):
        for _, function in self.truth.functions():
            for defect in function.defects:
                if function.guarded and any(title in text for title in defect.titles):
                    defect.refuted = True
                    self.deeds.append(f"refuted {defect.titles[0]!r}")
                    return True
        return False
