"""The MCP server: the standing review, for a coding agent."""
