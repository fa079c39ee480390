"""The checkout's own environment in .venv, for ./quality and ./test. Standard library only.

Every command passes through here, so whatever only an install needs is imported late.
"""

import contextlib
import os
import sys
import zlib

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PROGRAMS = os.path.join(VENV, "Scripts" if os.name == "nt" else "bin")
PYTHON = os.path.join(PROGRAMS, "python.exe" if os.name == "nt" else "python")
# Three lines: the checkout's path, a checksum of its dependencies, the installed parts. Empty during an install.
STAMP = os.path.join(VENV, "installed.txt")
# Hatch asks the build hook for its dependencies without saying that the install is editable, and so needs no Node.
EDITABLE = "QUALITY_EDITABLE_INSTALL"


def run(program, arguments, parts):
    """Becomes a program of the environment. `parts` names the extras it needs; "dev" is all of them and the tools."""
    prepare(parts)
    command = [os.path.join(PROGRAMS, program), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    import signal
    import subprocess

    # Windows has no real exec. Its console sends Ctrl-C to the child too, which decides what follows.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def prepare(parts):
    if sys.version_info < (3, 11):  # noqa: UP036
        fail(f"this is Python {sys.version.split()[0]}. Start the script with Python 3.11 or newer.")
    if _is_ready(parts):
        return
    with setting_up():
        if not _is_ready(parts):
            _install(parts)


@contextlib.contextmanager
def setting_up():
    """One set-up at a time, and no traceback."""
    try:
        with _lock():
            yield
    except KeyboardInterrupt:
        print("\nSet-up was interrupted. The next start does it again.", file=sys.stderr)
        sys.exit(130)
    except OSError as error:
        fail(f"{error}. Make sure that you can write to {ROOT}.")


def _is_ready(parts):
    root, checksum, installed = _read_stamp()
    has_parts = "dev" in installed or set(parts) <= installed
    return root == ROOT and checksum == _checksum() and has_parts and os.path.exists(PYTHON)


def _install(parts):
    root, old_checksum, installed = _read_stamp()
    checksum, wanted = _checksum(), installed | set(parts)
    is_sound = root == ROOT and os.path.exists(PYTHON)
    print(f"Setting up {VENV}. The first time takes a minute or so.", file=sys.stderr, flush=True)
    if not is_sound:
        _create()
        old_checksum, installed = "none", set()
    _write_stamp("")
    status = _call(PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", *_requirements(wanted))
    if status == 0:
        _write_stamp(f"{ROOT}\n{checksum}\n{' '.join(sorted(wanted))}")
        return
    if status == 1 and is_sound:  # An extra that cannot be had must not cost the commands that worked without it.
        _write_stamp(f"{ROOT}\n{old_checksum}\n{' '.join(sorted(installed))}")
    fail("pip could not install the dependencies. Fix the cause that it names above, and start again.")


def _create():
    import shutil

    if os.path.exists(STAMP):  # Ours, but half-made or moved. An environment that the user made is only added to.
        shutil.rmtree(VENV)
    os.makedirs(VENV, exist_ok=True)
    _write_stamp("")
    if _call(sys.executable, "-m", "venv", VENV) != 0:
        fail("Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv.")


def _requirements(parts):
    import tomllib

    with open(os.path.join(ROOT, "pyproject.toml"), "rb") as file:
        manifest = tomllib.load(file)
    extras = ",".join(name for name in manifest["project"]["optional-dependencies"] if parts & {name, "dev"})
    tools = manifest["dependency-groups"]["dev"] if "dev" in parts else []
    return ["--editable", f".[{extras}]" if extras else ".", *tools]


def _call(*command):
    """Leaves stdin and stdout to the command that the user asked for."""
    import subprocess

    variables = {**os.environ, EDITABLE: "1"}
    return subprocess.call(command, cwd=ROOT, env=variables, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def _lock():
    """Waits for another set-up. SQLite has the standard library's only portable lock that dies with its process."""
    import sqlite3

    path = os.path.join(ROOT, ".tools", "setup.lock")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    database = sqlite3.connect(path, timeout=0.5)
    while True:
        try:
            database.execute("BEGIN EXCLUSIVE")
            return contextlib.closing(database)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise OSError(error) from error


def _checksum():
    checksum = 0
    for name in ("pyproject.toml", "constraints.txt"):
        with open(os.path.join(ROOT, name), "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return str(checksum)


def _read_stamp():
    try:
        with open(STAMP, "rb") as file:
            root, checksum, parts = os.fsdecode(file.read()).rsplit("\n", 2)
    except (OSError, ValueError):
        return None, None, set()
    return root, checksum, set(parts.split())


def _write_stamp(text):
    with open(STAMP, "wb") as file:
        file.write(os.fsencode(text))


def fail(message):
    print(f"Set-up failed: {message}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    prepare(sys.argv[1:])
