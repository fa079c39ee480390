"""The HTTP API and the page of `quality serve`. It calls the same functions as the command line."""
