"""How many lines of real packages masking changes, and how fast it is."""

import time

from benchmarks.core.packages import CODE_BASES, Package
from quality_studio.source.secrets import mask
from quality_studio.system.text import decode, one_line, printable

AUTHENTICATION_CODE = (
    Package("pypi", "django", "5.1.4", "Python", ("django/**/*.py",)),
    Package("npm", "passport", "0.7.0", "JavaScript", ("lib/**/*.js",)),
    Package("npm", "next-auth", "4.24.11", "TypeScript", ("src/**/*.ts", "src/**/*.tsx")),
    Package("npm", "react-native-keychain", "8.2.0", "Java", ("android/src/main/**/*.java",)),
)
PACKAGES = (*CODE_BASES.values(), *AUTHENTICATION_CODE)
MOST_PERCENT = 0.2


def add_arguments(parser):
    parser.add_argument("--lines", action="store_true", help="list the changed lines too")


def fetch(options):
    for package in PACKAGES:
        package.fetch()


def run(options, report):
    mask("")  # compiles the patterns
    rows = []
    changed_lines = []
    for package in PACKAGES:
        row, changed = _measure(package)
        rows.append(row)
        changed_lines += changed
        report.check(f"{package}: % of lines changed", row["%"], at_most=MOST_PERCENT)
    report.table("Lines that masking changes", rows)
    if options.lines:
        report.table("Changed lines", changed_lines)


def _measure(package):
    """Returns the package's row of the table, and its changed lines."""
    lines = 0
    characters = 0
    seconds = 0.0
    changed = []
    for path, data in package.files().items():
        text = decode(data)
        start = time.process_time()
        masked = mask(text)
        seconds += time.process_time() - start
        lines += text.count("\n")
        characters += len(text)
        for number, (before, after) in enumerate(zip(text.split("\n"), masked.split("\n"), strict=True), 1):
            if before != after:
                changed.append({"place": f"{package.name}: {path}:{number}", "line": one_line(printable(before), 100)})
    row = {
        "package": str(package),
        "language": package.language,
        "lines": lines,
        "changed": len(changed),
        "%": 100 * len(changed) / lines,
        "MB/s": round(characters / 1e6 / max(seconds, 1e-6)),
    }
    return row, changed
