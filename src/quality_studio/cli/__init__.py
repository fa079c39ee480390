"""The `quality` command: it parses, calls the core and renders."""
