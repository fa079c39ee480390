"""Deterministic tools, one module each. A check that did not happen is never reported as clean."""
