"""Which models wrote the reviews of a report, and what was spent."""

from collections import Counter

from quality_studio.calls.usage import usage_report
from quality_studio.formats.run import Run
from quality_studio.reports.overview import ModelUse, Spend
from quality_studio.source.secrets import mask
from quality_studio.system.repository import Repository
from quality_studio.system.text import one_line


def model_uses(reviews_by_model: Counter[str]) -> list[ModelUse]:
    """Returns the models, the most used first."""
    uses = []
    for model, reviews in reviews_by_model.items():
        uses.append(ModelUse(one_line(mask(model), 100) or "unknown", reviews))
    return sorted(uses, key=lambda use: (-use.reviews, use.model))


def spend_in_ledger(repository: Repository) -> Spend:
    """A ledger with no calls proves nothing: another tool may have written the reviews, or git may ignore it."""
    usage = usage_report(repository, "month")
    if not usage.rows:
        return Spend(calls=0, cost=None, calls_without_price=0)
    return Spend(
        calls=usage.total.calls + usage.skipped_lines,
        cost=usage.total.cost,
        calls_without_price=usage.total.calls_without_price + usage.skipped_lines,
        first_month=usage.rows[0].key,
        last_month=usage.rows[-1].key,
    )


def spend_of_run(run: Run) -> Spend:
    return Spend(calls=run.operations, cost=run.cost, calls_without_price=run.operations_without_price)
