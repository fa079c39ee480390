"""What sets the three kinds of review apart. Code asks a kind's record, and never compares its name."""

from dataclasses import dataclass, field

from quality_studio.formats.words import Kind, Level


@dataclass(frozen=True, kw_only=True)
class KindSpec:
    focus_in_code: str  # what the reviewer of a file or function looks for
    focus_in_structure: str  # and the reviewer of a namespace, module or project
    aspects: tuple[str, ...]
    extra_aspects: dict[Level, tuple[str, ...]] = field(default_factory=dict)
    expected_of_every_file: bool = False  # `diff` names a touched file that lacks one, even if it never had one
    graded_by_sensors: bool = False  # sensor findings count and cap the grade; otherwise they only inform the reviewer
    uses_boundaries: bool = False  # the reviewer is told of entry points, and code that has one gets the best model
    needs_frontier_model: bool = False  # at every level
    reports_vulnerabilities: bool = False  # so a forge files its findings under security

    def aspects_at(self, level: Level) -> tuple[str, ...]:
        return self.aspects + self.extra_aspects.get(level, ())


KIND_SPECS: dict[Kind, KindSpec] = {
    "code": KindSpec(
        focus_in_code=(
            "Hunt for real defects, function by function: wrong results, unhandled edge cases, swallowed errors, "
            "clean-up that an error, cancel or disconnect skips, races, state that is shared or replaced under its "
            "holder, options that are ignored, unsafe or unbounded input, broken contracts. Then for code that will "
            "mislead its next maintainer."
        ),
        focus_in_structure=(
            "Hunt for defects that no single file shows: import cycles, layers skipped, contracts that callers and "
            "callees read differently, logic written twice, state with no owner."
        ),
        aspects=("correctness", "clarity", "maintainability"),
        extra_aspects={"project": ("architecture",), "module": ("architecture",), "namespace": ("cohesion",)},
        expected_of_every_file=True,
    ),
    "security": KindSpec(
        focus_in_code=(
            "Follow untrusted input to where it does harm: injection, path traversal, request forgery, unsafe "
            "deserialisation, missing authentication or authorisation, weak cryptography, exposed secrets. Name the "
            "source, the sink and what an attacker gains."
        ),
        focus_in_structure=(
            "Hunt for weaknesses that no single file shows: entry points that skip authentication, authorisation or "
            "validation, trust boundaries crossed unchecked, secrets in code, risky dependencies, unsafe defaults."
        ),
        aspects=("input-validation", "access-control", "secrets", "configuration"),
        extra_aspects={"project": ("dependencies",), "module": ("dependencies",)},
        graded_by_sensors=True,
        uses_boundaries=True,
        needs_frontier_model=True,
        reports_vulnerabilities=True,
    ),
    "performance": KindSpec(
        focus_in_code=(
            "Hunt for cost that grows with real input: needless quadratic work, queries or I/O in loops, unbounded "
            "memory, blocking calls in async code, contention. Name the size at which it hurts. No micro-optimisations."
        ),
        focus_in_structure=(
            "Hunt for costs that no single file shows: chatty interfaces, work repeated across layers, missing paging "
            "or back-pressure, shared bottlenecks, heavy start-up. Name the load at which it hurts."
        ),
        aspects=("computation", "io", "memory", "concurrency"),
    ),
}
