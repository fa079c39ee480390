"""Quality Studio and Open Code Review on the same packages, against the same stand-in."""

from collections import defaultdict

from benchmarks.core.changes import reference_edit, rename_largest, restore
from benchmarks.core.open_code_review import ToolStandIn, install, ocr
from benchmarks.core.packages import add_package_option, chosen_packages
from benchmarks.core.sources import characters_in, lines_of, share_shown
from benchmarks.core.workspace import workspace


def add_arguments(parser):
    add_package_option(parser)
    parser.add_argument("--latency", type=float, default=1.0, metavar="SECONDS", help="of each call in a first sweep")


def fetch(options):
    install()
    for package in chosen_packages(options):
        package.fetch()


class Ours:
    name = "quality review"
    share_shown = staticmethod(share_shown)

    def __init__(self, project):
        self.project = project

    def sweep(self):
        self.project.review()

    unchanged = changed = sweep


class PeerDefault:
    """Later scans resume the first one. Without `--resume`, each would cost a whole sweep."""

    name = "ocr scan"
    flags = ()

    def __init__(self, project):
        self.project = project

    def sweep(self):
        self.session = ocr(self.project, "scan", *self.flags)["session_id"]

    def unchanged(self):
        ocr(self.project, "scan", *self.flags, "--resume", self.session)

    changed = unchanged

    @staticmethod
    def share_shown(files, calls):
        """Its prompts have no line numbers, so a line counts if it is in any call that names its file."""
        shown = defaultdict(set)
        for call in calls:
            path = call.prompt.partition("<current_file_path>")[2].partition("</")[0]
            shown[path].update(map(str.strip, call.prompt.split("\n")))
        lines = lines_of(files)
        return sum(text.strip() in shown[path] for path, _, text in lines) / len(lines)


class PeerCheapest(PeerDefault):
    """Every optional pass is off, and a change gets a diff review, which leaves the scan as it was."""

    name = "ocr, cheapest"
    flags = ("--no-plan", "--no-dedup", "--no-summary")

    def changed(self):
        ocr(self.project, "review", "--effort", "low", "--no-filter")


def run(options, report):
    rows = []
    for package in chosen_packages(options):
        with workspace(package.files(), model=ToolStandIn()) as origin:
            tools = [tool(origin.clone()) for tool in (Ours, PeerDefault, PeerCheapest)]
            ours, default, cheapest = (_measure(tool, package, options.latency) for tool in tools)
        rows += [ours, default, cheapest]
        report.check(f"{package}: first sweep, ours / ocr scan", ours["sent"] / default["sent"], at_most=0.5)
        report.check(
            f"{package}: after an edit, against a tenth of ocr scan", ours["edit"], at_most=default["edit"] // 10
        )
    report.table(f"Characters sent; {options.latency:g} s a call", rows)


def _measure(tool, package, latency):
    project, files = tool.project, package.files()
    project.model.delay, project.model.peak = latency, 0
    first = project.measure(tool.sweep)
    project.model.delay, at_once = 0, project.model.peak
    project.commit("Review")
    unchanged = project.measure(tool.unchanged)
    project.write(reference_edit(package).applied_to(files))
    edited = project.measure(tool.changed)
    restore(project)
    rename_largest(project, files)
    renamed = project.measure(tool.changed)
    return {
        "package": package.name,
        "tool": tool.name,
        "sent": first.characters,
        "sent / source": first.characters / characters_in(files),
        "lines sent": tool.share_shown(files, first.calls),
        "calls": len(first.calls),
        "at once": at_once,
        "seconds": first.seconds,
        "CPU seconds": first.cpu_seconds,
        "no change": unchanged.characters,
        "edit": edited.characters,
        "rename": renamed.characters,
    }
