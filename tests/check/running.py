"""Code to check, and how to run `quality check` and read its result."""

FILLER = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(12))
MEAN = "def mean(items):\n    return sum(items) / len(items)  # BUG\n"


def check(project, *arguments, code=0):
    return project.ask("check", "--yes", *arguments, code=code)


def outcomes(result):
    return {file["path"]: file["outcome"] for file in result["files"]}


def gating(result):
    return [(one["path"], one["line"]) for one in result["findings"]["new"] if one["gates"]]
