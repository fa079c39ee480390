"""A finding counts however badly the reviewer quoted its code."""

import pytest

from tests.identity.scripted import (
    Defect,
    commit_and_diff,
    counting,
    dismiss,
    id_of,
    ids_in,
    line_of,
    listed,
    padding,
    report_fails_on_high,
    review,
)

pytestmark = pytest.mark.slow

GUARD = "    if not name.isalnum():\n        raise ValueError(name)\n"
FUNCTION = f"def show(name):\n    log(name)\n{GUARD}    os.system('ls ' + name)\n    return name\n"
SHELL = Defect("os.system('ls ' + name)", "Shell command injection", "critical")
INVENTED = SHELL.but(quote="subprocess.call(arguments, shell=True)")


@pytest.fixture
def project(project):
    project.write({"files.py": FUNCTION})
    project.commit()
    return project


@pytest.mark.parametrize("level", ["file", "function", "module"])
@pytest.mark.parametrize(
    "quote",
    ['os.system("ls " + name)', "os.system( 'ls '+name )", "5|    os.system('ls ' + name)", '+5|os.system("ls " + na'],
)
def test_a_quote_in_another_spelling_is_anchored(project, level, quote):
    review(project, "--level", level, reports=[SHELL.but(quote=quote)])
    [finding] = project.findings()
    assert finding["line"] == 5 and not finding.get("unverified")
    assert report_fails_on_high(project)


@pytest.mark.parametrize("prefix", ["", "-|    "])
@pytest.mark.parametrize("functions", [0, 60], ids=["read in full", "read by its change"])
def test_a_quote_of_a_guard_that_the_change_removed_is_anchored_in_its_function(project, functions, prefix):
    project.write({"files.py": padding(functions) + FUNCTION})
    review(project)
    project.commit()
    project.edit("files.py", GUARD, "")
    review(project, reports=[SHELL.but(quote=prefix + "if not name.isalnum():")])
    [finding] = project.findings()
    assert finding["line"] and finding["line"] >= line_of(project, "files.py", "def show")
    assert report_fails_on_high(project)
    project.commit()
    assert project.quality("diff", "--last", 1, "--no-agent", "--no-write", "--fail-on-regression").code == 1

    review(project, "--force")
    assert counting(project) == [finding["fingerprint"]]


@pytest.mark.parametrize("level", ["file", "function", "module"])
def test_an_unanchored_finding_counts_and_outlives_silence(project, level):
    review(project, "--level", level, reports=[INVENTED])
    [finding] = project.findings()
    assert finding["unverified"] and finding["line"] is None
    assert project.ask("status", "--level", level)["units"][0]["findings"] == 1
    assert report_fails_on_high(project)
    project.commit()

    project.edit("files.py", "log(name)", "log(name, 'show')")
    assert counting(project) == [finding["fingerprint"]]
    review(project, "--level", level)
    assert (counting(project), listed(project, SHELL)["line"]) == ([finding["fingerprint"]], None)
    assert ids_in(commit_and_diff(project), "resolved") == []


def test_an_unanchored_finding_that_is_repeated_stays_one(project):
    review(project, reports=[INVENTED])
    waived = dismiss(project, SHELL)
    review(project, "--force", reports=[INVENTED])
    assert (id_of(project, SHELL), counting(project)) == (waived, [])


def test_two_unanchored_findings_with_one_quote_are_dismissed_apart(project):
    other = INVENTED.but(title="The exit status is ignored")
    review(project, reports=[INVENTED, other])
    dismiss(project, other)
    assert counting(project) == [id_of(project, SHELL)]


def test_a_better_quote_gives_an_unanchored_finding_its_line(project):
    review(project, reports=[INVENTED])
    fingerprint = id_of(project, SHELL)
    review(project, "--force", reports=[SHELL.but(same_as=SHELL.title)])
    finding = listed(project, SHELL)
    assert (finding["fingerprint"], finding["line"]) == (fingerprint, 5)
    assert not finding.get("unverified")


def test_an_unanchored_finding_follows_its_renamed_file(project):
    review(project, reports=[INVENTED])
    fingerprint = id_of(project, SHELL)
    project.commit()
    project.git("mv", "files.py", "listing.py")
    review(project)
    assert (counting(project), listed(project, SHELL)["path"]) == ([fingerprint], "listing.py")


def test_an_unanchored_finding_can_be_withdrawn(project):
    review(project, reports=[INVENTED])
    fingerprint = id_of(project, SHELL)
    project.commit()
    review(project, "--force", withdraws=[SHELL])
    assert project.findings("--all") == []
    assert ids_in(commit_and_diff(project), "resolved") == [fingerprint]
