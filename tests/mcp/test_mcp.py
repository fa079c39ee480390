import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.programs


def files_of(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_the_official_client_drives_the_server(project, model, tmp_path):
    project.write(
        {
            "src/a.py": "def f():\n    return 1 / 0  # BUG\n\n\nslow = sorted([])  # BUG(low)\n",
            "src/b.py": "".join(f"v{n} = {n}  # BUG(medium)\n" for n in range(3)),
            ".quality/inputs/names.md": "---\npaths: [src/**]\n---\nUse plain names.\n",
            ".quality/inputs/web.md": "---\npaths: [web/**]\n---\nEscape output.\n",
            "README.md": "Hello.\n",
        }
    )
    project.review()
    [low] = [item for item in project.findings() if item["severity"] == "low"]
    project.ask("triage", low["fingerprint"], "waived", "--reason", "It runs once.")
    project.commit()
    other = project.clone()
    (project.root / "out").symlink_to(other.root)
    calls = len(model.calls)

    async def drive(client):
        async def ask(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else json.loads(result.content[0].text)

        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
            *("about_file", "list_findings", "guidelines", "estimate")
        }
        known = await ask("about_file", path="src/a.py")
        states = {item["kind"]: (item["state"], item["recordedScore"]) for item in known["states"]}
        assert states == {"code": ("fresh", 65), "security": ("missing", None), "performance": ("missing", None)}
        assert [item["line"] for item in known["findings"]["items"]] == [2]
        assert "It runs once." in known["dismissed"]["items"][0]["triageNote"]
        assert [item["id"] for item in known["guidelines"]] == ["names"]
        assert (await ask("estimate"))["operations"] == 0

        project.edit("src/a.py", "def f", "import os\n\ndef f")
        before = files_of(project)
        known = await ask("about_file", path=str(project.root / "src/a.py"))
        assert (known["states"][0]["state"], known["findings"]["items"][0]["line"]) == ("stale", 4)
        assert (await ask("estimate", paths=["src"]))["units"]["toReview"] == 1

        first = (await ask("list_findings", limit=3))["findings"]
        rest = (await ask("list_findings", offset=first["nextOffset"]))["findings"]
        assert (first["total"], len(first["items"]), len(rest["items"]), rest["nextOffset"]) == (4, 3, 1, None)
        assert (await ask("list_findings", severity="high"))["findings"]["total"] == 1
        assert "limit" in await ask("list_findings", limit=10_000)

        [guideline] = (await ask("guidelines", path="web/new.js"))["guidelines"]
        assert guideline["text"] == "Escape output."
        assert [item["id"] for item in (await ask("guidelines"))["guidelines"]] == ["names"]
        assert (await ask("about_file", path="README.md"))["notReviewed"] == "prose"
        assert (await ask("about_file", path="new.py"))["notReviewed"] == "it does not exist"
        assert "no-such-path" in await ask("list_findings", path="typo")
        for path in ("..", str(other.root / "src/a.py"), "out/src/a.py", "a\0b"):
            assert "outside-repository" in await ask("about_file", path=path)
            assert "outside-repository" in await ask("estimate", paths=[path])
        assert files_of(project) == before

    async def session():
        arguments = ["-m", "quality_studio", "mcp", "--repo", str(project.root)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=project.env, cwd=tmp_path)
        async with Client(server) as client:
            await drive(client)

    asyncio.run(session())
    assert len(model.calls) == calls
