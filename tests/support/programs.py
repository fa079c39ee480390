"""The tests' own copies of the agent programs. A copy on the user's PATH, and the user's logins, are never used."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("QUALITY_TEST_TOOLS") or Path(__file__).parents[2] / ".tools").absolute()
DUMMY_KEY = "dummy-key-for-the-stand-in"
_BASICS = {name: shutil.which(name) for name in ("node", "git", "sh", "setpriv")}
_SYSTEM = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT") if name in os.environ}


def program(name):
    path = shutil.which(name, path=TOOLS / "agents" / "node_modules" / ".bin")
    if path is None:
        pytest.skip(f"{name} is not installed in the test tools (see tools/agents/package.json)")
    return Path(path)


def empty_environment(folder, *agents):
    """A whole environment under `folder`: a scratch home, dummy keys, and a PATH with only the named agents on it."""
    home, programs, temporary = (Path(folder) / name for name in ("home", "bin", "tmp"))
    for made in (home, programs, temporary):
        made.mkdir(parents=True, exist_ok=True)
    targets = [Path(path) for path in _BASICS.values() if path] + [program(name) for name in agents if name != "api"]
    for target in targets:
        if not (programs / target.name).exists():
            (programs / target.name).symlink_to(target)
    return {
        **_SYSTEM,
        "PATH": str(programs),
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP"), str(temporary)),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), DUMMY_KEY),
    }


def use_environment(monkeypatch, environment):
    """Replaces this process's environment until the test ends."""
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
