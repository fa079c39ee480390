"""Every tool of `quality mcp`, through the official client."""

import asyncio
import time

from mcp import Client, StdioServerParameters

from benchmarks.core.timing import QUALITY, Taken
from benchmarks.interfaces import EDITED

TOOLS = {"about_file": {"path": EDITED}, "list_findings": {}, "guidelines": {}, "estimate": {"paths": [EDITED]}}


def looking(place):
    return asyncio.run(_called(place))


async def _called(place):
    program, *arguments = QUALITY
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], cwd=place.root, env=place.env)
    start = time.perf_counter()
    async with Client(server) as client:
        taken = [("mcp", Taken(time.perf_counter() - start))]
        for tool, given in TOOLS.items():
            start = time.perf_counter()
            result = await client.call_tool(tool, given)
            if result.is_error:
                raise SystemExit(f"{tool} failed: {result.content[0].text}")
            taken.append((f"mcp {tool}", Taken(time.perf_counter() - start)))
    return taken
