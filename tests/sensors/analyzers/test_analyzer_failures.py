from dataclasses import replace
from pathlib import Path

import pytest

from quality_studio.sensors import analyzer, eslint, roslyn, ruff, tsc
from tests.sensors.analyzers.driver import analyze, script
from tests.support.sensors import sense

SENSORS = {"ruff": ruff.SENSOR, "eslint": eslint.SENSOR, "tsc": tsc.SENSOR, "dotnet": roslyn.SENSOR}
FILES = {
    "a.py": "x = 1\n",
    "a.ts": "let x\n",
    "a.cs": "class A {}\n",
    "eslint.config.js": "module.exports = []\n",
    "tsconfig.json": "{}",
    "a.csproj": "<Project/>",
}
GARBAGE = """for word; do
  [ "$last" = --output-file ] && echo '[{"cut' > "$word"
  case $word in *Targets=*) word=${word#*=}; echo '{"cut' > "${word%/*}/logs/a.sarif";; esac
  last=$word
done; echo '[{"cut'"""


@pytest.mark.programs
@pytest.mark.parametrize("name", SENSORS)
@pytest.mark.parametrize(
    ("body", "reasons"),
    [
        (None, ["is not on PATH"]),
        ("echo out of memory >&2; kill -9 $$", ["out of memory"]),
        ("exec node -e 'setTimeout(() => {}, 60000)'", ["did not finish"]),
        (GARBAGE, ["cannot be read", "is not valid SARIF"]),
        ("exit 0", ["wrote no", "printed nothing", "cannot be read"]),
    ],
    ids=["missing", "crash", "timeout", "garbage", "silent"],
)
def test_a_tool_that_does_not_work_is_never_clean(project, name, body, reasons):
    project.write(FILES)
    if body:
        script(Path(project.env["PATH"]) / name, f'[ "$1" = --version ] && echo 1.0 && exit\n{body}')
    result = analyze(project, SENSORS[name], trusted=True, timeout=0.3 if "setTimeout" in str(body) else 60)
    assert not result.scan.covered
    assert any(reason in result.unavailable for reason in reasons), result.unavailable


@pytest.mark.programs
@pytest.mark.parametrize("name", SENSORS)
def test_the_repositorys_programs_run_only_with_trust(project, name):
    project.write(FILES)
    marker, folder = project.folder / "ran", project.root / (".venv/bin" if name == "ruff" else "node_modules/.bin")
    script(folder / name, f": > {marker}")
    project.env["PATH"] += f":{folder}"
    assert "not trusted" in analyze(project, SENSORS[name]).failure
    assert not marker.exists()
    analyze(project, SENSORS[name], trusted=True)
    assert marker.exists()


@pytest.mark.parametrize("name", ["eslint", "tsc", "dotnet"])
def test_source_without_a_project_is_no_target(project, name):
    project.write({"a.ts": "let x\n", "a.cs": "class A {}\n"} | {f"other/{path}": text for path, text in FILES.items()})
    targets = analyze(project, SENSORS[name]).targets
    assert targets
    assert all(path.startswith("other/") for path in targets)


@pytest.mark.parametrize("step", ["targets", "check", "scan"])
def test_a_sensor_that_breaks_down_at_any_step_is_unavailable(project, step):
    def broken(context, *_):
        raise PermissionError(13, "Permission denied", str(context.root / "reports"))

    project.write(FILES)
    result = sense(project, replace(replace(ruff.SENSOR, check=lambda *_: None), **{step: broken}))
    assert "ruff broke down" in result.why_unchecked(["a.py"])


def test_batches_lose_nothing_and_fit_a_command_line():
    paths = [f"src/päckage/module_{number}.py" for number in range(50_000)]
    pieces = [piece for _, piece in analyzer.batches({".": paths})]
    assert [path for piece in pieces for path in piece] == paths
    assert max(len(" ./".join(piece).encode()) for piece in pieces) < 100_000
