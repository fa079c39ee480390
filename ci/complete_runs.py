"""Writes the complete runs of one SARIF file to another, if there are any, and prints the kinds of the rest."""

import json
import sys
from pathlib import Path

log = json.loads(Path(sys.argv[1]).read_bytes())
complete = []
left_out = []
for run in log["runs"]:
    if run["invocations"][0]["executionSuccessful"]:
        complete.append(run)
    else:
        left_out.append(run["automationDetails"]["id"].split("/")[1])
if complete:
    Path(sys.argv[2]).write_text(json.dumps(log | {"runs": complete}))
print(", ".join(left_out), end="")
