"""The peer: our own copy of Open Code Review, and a stand-in that can end its tool loop."""

import json
import subprocess

from benchmarks.core.packages import cached, npm
from benchmarks.core.workspace import find_nothing
from tests.support.programs import DUMMY_KEY
from tests.support.project import MODEL
from tests.support.stand_in import StandIn

PACKAGE, VERSION = "@alibaba-group/open-code-review", "1.12.4"


def install():
    """The path of its launcher."""
    flags = ("--prefix", ".", "--no-audit", "--no-fund", "--ignore-scripts")
    folder = cached(f"open-code-review-{VERSION}", lambda new: npm("install", *flags, f"{PACKAGE}@{VERSION}", cwd=new))
    return folder / "node_modules" / PACKAGE / "bin" / "ocr.js"


def ocr(workspace, *arguments):
    """Runs it in the workspace's empty environment, and gives its JSON document."""
    environment = workspace.env | {
        "OCR_NO_UPDATE": "1",
        "OCR_USE_ANTHROPIC": "false",
        "OCR_LLM_URL": f"{workspace.model.url}/chat/completions",
        "OCR_LLM_TOKEN": DUMMY_KEY,
        "OCR_LLM_MODEL": MODEL,
    }
    command = ["node", install(), *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=workspace.root, env=environment, input="", capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"ocr {' '.join(arguments)} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


class ToolStandIn(StandIn):
    """Calls `task_done` as soon as it is offered, which is the least that the peer can be made to spend."""

    def __init__(self, delay=0.0):
        super().__init__(lambda call: find_nothing(call) if call.schema else "{}", delay)

    def _respond(self, call):
        status, headers, body = super()._respond(call)
        if not any(tool["function"]["name"] == "task_done" for tool in call.tools):
            return status, headers, body
        done = {"id": "call_1", "type": "function", "function": {"name": "task_done", "arguments": '{"state":"DONE"}'}}
        choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [done]}}
        return status, headers, json.dumps(json.loads(body) | {"choices": [choice]})
