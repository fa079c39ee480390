"""`quality mcp`."""

from quality_studio.cli import parameters as p


def mcp(repo: p.Repo = None) -> None:
    """Serve the standing review to a coding agent, by MCP on stdio."""
    from quality_studio.mcp.server import server_for
    from quality_studio.system.repository import repository_at

    server_for(repository_at(repo).root).run()
