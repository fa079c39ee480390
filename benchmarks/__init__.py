"""Benchmarks that drive the real `quality` command. Run `python -m benchmarks` to list them."""
