"""The trial call of `quality doctor --try`: its estimate and its result."""

from quality_studio.cli.output import Text, bold, dim, say, table
from quality_studio.cli.views.accounts import show_checks
from quality_studio.cli.views.figures import number
from quality_studio.runs.trial import Trial, TrialPlan
from quality_studio.system.text import money


def show_trial_estimate(plan: TrialPlan) -> None:
    call = plan.call
    model = call.route.model
    if call.route.thinking:
        model += f", thinking {call.route.thinking}"
    cost = "unknown: the model has no known price"
    if plan.expected_cost is not None:
        cost = f"about {money(plan.expected_cost)} at list price"
    usage = plan.expected_usage
    rows: list[list[Text]] = [
        [dim("Agent"), f"{call.agent.name}, sending to {call.agent.destination}"],
        [dim("Model"), model],
        [dim("Sends"), "two made-up lines, and nothing from a repository"],
        [dim("Tokens"), f"about {number(usage.input_tokens)} in and {number(usage.output_tokens)} out"],
        [dim("Cost"), cost],
    ]
    for note in plan.notes:
        rows.append([dim("Note"), note])
    say(bold("Estimate for one trial call"), err=True)
    table(["", ""], rows, err=True)


def show_trial(trial: Trial) -> None:
    say(bold(f"Trial call through {trial.agent}"))
    show_checks(trial.checks)
    if trial.cost:
        say(f"It cost {money(trial.cost.usd)} at list price.")
