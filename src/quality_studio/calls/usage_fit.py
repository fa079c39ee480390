"""Fits the tokens and duration of a call to earlier calls in the ledger."""

from dataclasses import dataclass, field
from statistics import fmean, linear_regression
from typing import NamedTuple

from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.usage import Usage

ENOUGH_SAMPLES = 3
_LATEST_SAMPLES = 8
_DOUBT = 0.25  # of the output that one sample suggests; it shrinks with each further sample
# The ledger is a file of the repository, so it must not be able to talk a reservation down to nothing.
_LOWEST_INPUT_RATIO = 0.6
# With no history: thinking and the frame of an answer, and each unit's share of it.
_OUTPUT_PER_CALL = 700
_OUTPUT_PER_UNIT = 250


class _OutputFormula(NamedTuple):
    per_call: float = _OUTPUT_PER_CALL
    per_unit: float = _OUTPUT_PER_UNIT
    per_token: float = 0.0

    def tokens(self, units: int, input_tokens: int) -> float:
        return self.per_call + self.per_unit * units + self.per_token * input_tokens


@dataclass(frozen=True, kw_only=True)
class UsageFit:
    """What earlier calls say about the next one. The defaults hold where there were none."""

    input_ratio: float = 1.0  # billed input tokens for each one that was estimated from the prompt's length
    input_spread: float = 0.0
    cache_write_share: float = 0.0
    one_hour_share: float = 0.0
    output: _OutputFormula = field(default_factory=_OutputFormula)
    output_spread: float = 0.0
    # The largest sample, where the samples are few or all alike: how output grows beyond it is unknown.
    known_units: int | None = None
    known_tokens: int | None = None
    seconds: float | None = None

    def expected_usage(self, units: int, input_tokens: int) -> Usage:
        output = self.output.tokens(units, input_tokens)
        if self.known_units:
            # Halfway between an output that is fixed and one that grows with the units.
            output *= (1 + units / self.known_units) / 2
        return self._usage(input_tokens * self.input_ratio, output)

    def careful_usage(self, units: int, input_tokens: int) -> Usage:
        """Returns a usage that is enough for most calls of this size."""
        output = self.output.tokens(units, input_tokens)
        growth = 0.0
        if self.known_units:
            growth = max(growth, output * (units / self.known_units - 1))
        if self.known_tokens:
            extra_input = input_tokens - self.known_tokens
            growth = max(growth, min(extra_input, output * extra_input / self.known_tokens))
        output += growth + self.output_spread
        return self._usage(input_tokens * (self.input_ratio + self.input_spread), output)

    def _usage(self, input_tokens: float, output_tokens: float) -> Usage:
        billed_input = round(input_tokens)
        return Usage(
            input_tokens=billed_input,
            output_tokens=round(output_tokens),
            cached_input_tokens=0,
            cache_write_tokens=int(billed_input * self.cache_write_share),
            cache_write_one_hour_tokens=int(billed_input * self.one_hour_share),
        )


def fit_usage(lines: list[LedgerLine]) -> UsageFit:
    if not lines:
        return UsageFit()
    units = []
    lengths = []
    outputs = []
    total_input = 0
    cache_writes = 0
    one_hour_writes = 0
    for line in lines:
        units.append(max(1, len(line.units)))
        lengths.append(max(1, line.estimated_input_tokens or line.tokens.input_tokens or 0))
        outputs.append(max(0, line.tokens.output_tokens or 0))
        total_input += line.tokens.input_tokens or 0
        cache_writes += line.tokens.cache_write_tokens or 0
        one_hour_writes += line.tokens.cache_write_one_hour_tokens or 0

    are_few = len(lines) < ENOUGH_SAMPLES
    known_units = None
    if are_few or len(set(units)) == 1:
        known_units = max(units)
    known_tokens = None
    if are_few or max(lengths) < 1.5 * min(lengths):
        known_tokens = max(lengths)

    input_ratio, input_spread = _fit_input(lines)
    output, output_spread = _fit_output(units, lengths, outputs)
    return UsageFit(
        input_ratio=input_ratio,
        input_spread=input_spread,
        cache_write_share=_share(cache_writes, total_input),
        one_hour_share=_share(one_hour_writes, total_input),
        output=output,
        output_spread=output_spread,
        known_units=known_units,
        known_tokens=known_tokens,
        seconds=fmean(line.tokens.duration_ms for line in lines) / 1000,
    )


def _share(part: int, whole: int) -> float:
    return min(1, max(0, part / max(1, whole)))


def _fit_input(lines: list[LedgerLine]) -> tuple[float, float]:
    """Returns the ratio of billed to estimated input tokens, and how far single calls stray from it."""
    total_billed = 0
    total_estimated = 0
    ratios = []
    for line in lines:
        if line.estimated_input_tokens:
            billed = line.tokens.input_tokens or 0
            total_billed += billed
            total_estimated += line.estimated_input_tokens
            ratios.append(billed / line.estimated_input_tokens)
    if not ratios:
        return 1.0, 0.0
    overall_ratio = max(_LOWEST_INPUT_RATIO, total_billed / max(1, total_estimated))
    return overall_ratio, _root_mean_square([ratio - overall_ratio for ratio in ratios])


def _fit_output(units: list[int], lengths: list[int], outputs: list[int]) -> tuple[_OutputFormula, float]:
    """Returns the formula that explains the outputs best, and the margin to add to it.

    Output is either fixed, or grows with the units of a call, or grows with its length.
    """
    count = len(outputs)
    candidates = [_OutputFormula(per_call=fmean(outputs), per_unit=0)]
    if count >= ENOUGH_SAMPLES:
        per_call, per_unit = _fit_line(units, outputs)
        candidates.append(_OutputFormula(per_call=per_call, per_unit=per_unit))
        per_call, per_token = _fit_line(lengths, outputs)
        candidates.append(_OutputFormula(per_call=per_call, per_unit=0, per_token=per_token))

    def errors_of(formula: _OutputFormula) -> list[float]:
        samples = zip(units, lengths, outputs, strict=True)
        return [output - formula.tokens(unit_count, length) for unit_count, length, output in samples]

    best = min(candidates, key=lambda formula: _root_mean_square(errors_of(formula)))
    errors = errors_of(best)
    scatter = _root_mean_square(errors) * (count / max(1, count - 2)) ** 0.5  # a fit flatters few samples
    recent_shortfall = fmean(errors[-_LATEST_SAMPLES:])
    doubt = fmean(outputs) * _DOUBT / count
    return best, max(scatter, recent_shortfall, doubt)


def _fit_line(sizes: list[int], outputs: list[int]) -> tuple[float, float]:
    """Returns the intercept and slope of the best straight line for which neither is negative."""
    if len(set(sizes)) == 1:
        return fmean(outputs), 0.0
    slope, intercept = linear_regression(sizes, outputs)
    if slope < 0:
        return fmean(outputs), 0.0
    if intercept < 0:
        return 0.0, sum(outputs) / sum(sizes)
    return intercept, slope


def _root_mean_square(errors: list[float]) -> float:
    return float(fmean([error * error for error in errors]) ** 0.5)
