"""A pytest plugin: with QUALITY_TEST_NO_SKIPS=1 a skip fails, so that a missing program cannot hide its tests."""

import os

import pytest

from tests.support.shared import ABSENT


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if os.environ.get("QUALITY_TEST_NO_SKIPS") == "1" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason != ABSENT:
            report.outcome = "failed"
            report.longrepr = f"QUALITY_TEST_NO_SKIPS allows no skip: {reason}"
    return report
