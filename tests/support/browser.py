"""The system's Chromium, driven by Playwright, with its own traffic switched off."""

import shutil
from contextlib import contextmanager

import pytest

_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    """A headless browser with a new, empty profile. Skips the test where there is none."""
    if _CHROMIUM is None:
        pytest.skip("chromium is not on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=_CHROMIUM, args=_QUIET) as browser:
        yield browser


class Inbox:
    """The parts of the Findings view."""

    def __init__(self, page):
        self.page = page
        self.list = page.get_by_role("listbox", name="Findings")
        self.rows = self.list.get_by_role("option")
        self.current = self.list.locator("[aria-current]")
        self.detail = page.get_by_role("region", name="Finding", exact=True)
        self.last_step = page.locator(".findings-last")
        self.current.wait_for()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def copy(self):
        """Returns the task that `c` copies."""
        self.press("c")
        self.page.get_by_role("button", name="Copied").wait_for()
        return self.page.evaluate("navigator.clipboard.readText()")
